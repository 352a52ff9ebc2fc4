"""Whether a topic is about one person."""

import pytest

from newstide.text.languages import given_names
from newstide.topics.people import is_person


@pytest.mark.parametrize(
    ("terms", "sample", "expected"),
    [
        (["lincoln", "union", "abraham lincoln"], "", True),
        (["nehru", "india", "prime minister nehru"], "", True),
        (["nehru", "india"], "Mr. Nehru spoke. " * 3, True),
        (["anthrax", "spores", "senator daschle"], "", False),
        (["court", "supreme court", "justice"], "", False),
    ],
)
def test_topics_about_one_person(terms, sample, expected):
    assert is_person(terms, given_names(), sample) == expected
