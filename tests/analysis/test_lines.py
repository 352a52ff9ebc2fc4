"""Topics and other lines, side by side."""

import numpy as np
import polars as pl
from scipy import sparse

from newstide.analysis.lines import SPIKES, Lines


def test_subjects_take_no_article_from_a_topic_or_from_each_other():
    weights = sparse.csr_matrix([[0.7, 0.3], [0.4, 0.6], [0.2, 0.8]], dtype=np.float32)
    subjects = Lines.of_members("subject", ["a", "b"], np.array([[1, 1], [0, 1], [0, 0]]))
    table = subjects.table.with_columns(topic=pl.Series([0, 1]), keep=True)
    topics = Lines.of_topics(table, weights, weights.sign(), weights.sign(), SPIKES.to_frame())
    led = (topics + subjects).led(np.arange(3))
    assert led.toarray().tolist() == [[1, 0, 1, 1], [0, 1, 0, 1], [0, 1, 0, 0]]
