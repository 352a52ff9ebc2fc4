"""What a refit did to each topic and its line."""

import numpy as np
import polars as pl

from support.studies import SETTINGS, run_stages


def test_a_first_model_has_no_earlier_lines(built):
    changes = built.export("changes")
    assert changes["line_correlation"].null_count() == changes["points_kept"].null_count() == 6


def test_each_line_is_compared_with_the_previous_models(built):
    before = built.export("timeline")
    (built.folder / "study.toml").write_text(SETTINGS.replace("topics = 6", "topics = 5"))
    run_stages(built)
    expected = (
        before.join(built.export("timeline"), ["topic", "period"])
        .group_by("topic")
        .agg(
            correlation=pl.corr("share", "share_right"),
            inside=pl.col("share_right").is_between("low", "high").mean(),
        )
    )

    changes = built.export("changes")
    kept = changes.filter(change="kept").join(expected, "topic")
    assert len(kept) >= 4
    np.testing.assert_allclose(kept["line_correlation"], kept["correlation"], atol=1e-3)
    np.testing.assert_allclose(kept["points_kept"], kept["inside"], atol=1e-3)
    assert changes.filter(change="gone")["line_correlation"].is_null().all()

    built.fit(restore=True)
    assert built.export("changes")["line_correlation"].is_null().all()
