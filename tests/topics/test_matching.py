"""Pairing the topics of two fits."""

import numpy as np

from newstide.topics.matching import EarlierTopic, carry_ids, term_similarity


def test_changes_between_fits_are_told_apart():
    cosines = np.array([[0.95, 0.6, 0.1], [0.2, 0.1, 0.3]])
    changes = [(c.change, c.topic, c.origin) for c in carry_ids(cosines, [4, 7], 8)]
    assert changes == [("kept", 4, None), ("split", 8, 4), ("new", 9, None), ("gone", 7, None)]


def test_a_lost_name_takes_its_topic_back_from_a_blend_that_had_swallowed_it():
    blend = np.array([[0.72, 0.75]])
    changes = carry_ids(blend, [0], 2, [EarlierTopic(1, np.array([0.0, 1.0]), wanted=True)])
    assert [(c.change, c.topic) for c in changes] == [("kept", 0), ("returned", 1)]


def test_an_earlier_topic_that_nobody_edited_displaces_none():
    earlier = [
        EarlierTopic(1, np.array([1.0, 0, 0]), wanted=False),
        EarlierTopic(2, np.array([0, 0.9, 0]), wanted=False),
        EarlierTopic(3, np.array([0, 0, 0.6]), wanted=True),
    ]
    changes = carry_ids(np.array([[0.8, 0, 0]]), [0], 4, earlier)
    assert [(c.change, c.topic) for c in changes] == [("kept", 0), ("returned", 2), ("new", 4)]


def test_a_topic_that_drifted_keeps_its_id_where_it_began():
    changes = carry_ids(np.array([[0.5]]), [2], 6, [EarlierTopic(2, np.array([1.0]), wanted=False)])
    assert [(c.change, c.topic) for c in changes] == [("kept", 2)]


def test_later_terms_count_for_less():
    cosines = term_similarity([["a", "b"], []], [["a", "b"], ["a", "c"], ["c", "b"]])
    np.testing.assert_allclose(cosines, [[1, 2 / 3, 1 / 3], [0, 0, 0]])
