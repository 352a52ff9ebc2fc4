"""Fit a made-up corpus with each kind of model, which leaves the kernels in Numba's cache."""

import random
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from llvmlite.binding import get_host_cpu_features


def fit_each_kind() -> None:
    # Imported here, since Polars too needs AVX2.
    from newstide import Study
    from newstide.models.protocol import KINDS, topic_model
    from newstide.remote.fit_request import FitRequest, fulfil
    from newstide.settings.schema import ModelSettings
    from newstide.stages.select import select
    from newstide.workspace.folder import Workspace

    draw = random.Random(0)
    words = ["".join(draw.choices("bdgklmnaeiou", k=7)) for _ in range(400)]
    rows = (f"2001-01-01,{' '.join(draw.choices(words, k=60))}\n" for _ in range(300))
    with TemporaryDirectory() as folder:
        (corpus := Path(folder, "corpus.csv")).write_text("date,text\n" + "".join(rows))
        study = Study.init(Path(folder, "study"))
        study.import_files(corpus)
        workspace = Workspace(study.folder)
        selection, text = select(workspace), workspace.settings.text
        # A kind that embeds would download its network, and has no kernel that the others lack.
        for kind in (kind for kind in KINDS if not topic_model(kind).embeds):
            request = FitRequest(
                selection=selection, text=text, model=ModelSettings(kind=kind), topics=20
            )
            fulfil(workspace.artifacts, request.store(workspace.artifacts))


if __name__ == "__main__":
    if all(map(get_host_cpu_features().get, ("avx2", "fma", "bmi2"))):
        fit_each_kind()
    else:  # as when Apple Silicon emulates x86
        print("This builder lacks AVX2, so each job will compile its own kernels.", file=sys.stderr)
