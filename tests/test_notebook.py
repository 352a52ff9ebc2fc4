"""newstide in Jupyter."""

import os
import re
import sys
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

from newstide import Study
from newstide.background import run_on_new_loop
from newstide.errors import NewstideError
from support.studies import SETTINGS, new_study

NOTEBOOK = Path(__file__).parents[1] / "examples" / "demo.ipynb"


@pytest.mark.server
def test_the_example_runs_in_a_real_kernel(tmp_path):
    """With no Prefect server, as a new user has it, and inside the kernel's event loop."""
    environment = os.environ | {
        "PREFECT_HOME": str(tmp_path / "prefect"),
        "IPYTHONDIR": str(tmp_path / "ipython"),
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
    }
    del environment["PREFECT_API_URL"]
    notebook = nbformat.read(NOTEBOOK, 4)
    NotebookClient(notebook, timeout=900).execute(cwd=tmp_path, env=environment)

    cells = [cell for cell in notebook.cells if cell.cell_type == "code"]
    results = [cell.outputs[-1].data for cell in cells]
    assert "The State of the Union</span></h3>" in results[0]["text/html"]
    assert [("image/png" in result) for result in results] == [".plot(" in c.source for c in cells]
    assert not any(re.match(r"shape: \(0", result["text/plain"]) for result in results)
    printed = "".join(output.get("text", "") for cell in cells for output in cell.outputs)
    assert not re.search("Warning|Traceback", printed)
    assert (tmp_path / "war.pdf").read_bytes().startswith(b"%PDF")


def test_serve_sends_a_notebook_to_the_terminal(built):
    async def cell():
        built.serve()

    with pytest.raises(NewstideError, match="in a terminal"):
        run_on_new_loop(cell())


def test_a_summary_shows_the_study_as_text(built):
    new_study(built.folder, f'title = "<i>$1 & $2</i>"\n{SETTINGS}')
    (built.folder / "topics.csv").write_text("topic,name,keep\n0,<script>,true\n1,Gone,false\n")
    html = built._repr_html_()
    assert "&lt;i&gt;$1 &amp; $2&lt;/i&gt;" in html
    assert "&lt;script&gt;" in html
    assert "760, dated 2001-01-01 to 2002-12-28" in html
    assert "6 topics by nmf, 5 kept" in html
    assert "Gone" not in html


def test_a_summary_says_what_a_study_lacks(tmp_path):
    assert "has no study.toml" in Study(tmp_path)._repr_html_()
    assert "none yet" in new_study(tmp_path)._repr_html_()
