"""study.toml, and the study's folder."""

import pytest

from newstide import Study
from newstide.errors import NewstideError
from newstide.workspace.folder import Workspace
from newstide.workspace.templates import template_names
from support.studies import new_study


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ('title = "x"\n\n[text]\nngram = 3\n', r"line 4: .*`ngram`.*Did you mean `ngrams`"),
        ("[model]\ntopics = 5\n[modle]\nseed = 1\n", r"line 3: .*Did you mean `model`"),
        ("[text]\n# topics = 1\ntopics = 5\n", r"line 3: .*under \[model\]"),
        ('[text]\nkind = "full"\n[model]\nkind = "svd"\n', r"line 4: `kind`.*'nmf'"),
        ('[subjects.guns]\ndescription = "x"\n', r"line 2: .*takes `query`, `about`"),
        ('[subjects.site]\nquerry = "x"\n', r"line 2: .*Did you mean `query`"),
        ("[model]\ntopics = 0\n", r"line 2: `topics`.*greater than or equal to 1"),
        ("[model]\ntrain_from = 2003-01-01\ntrain_to = 2001-01-01", "later than train_to"),
        ("title = “Curly”\n", r"line 1.*straight quotes"),
        ("format = 2\nnovelty = 1\n", "format version 2"),
    ],
)
def test_a_fault_is_named_with_its_line(tmp_path, settings, message):
    new_study(tmp_path, settings)
    with pytest.raises(NewstideError, match=message):
        Workspace(tmp_path)


def test_a_file_from_notepad_reads_like_any_other(tmp_path):
    (tmp_path / "study.toml").write_bytes(
        '\ufefftitle = "Café"\r\n[model]\r\ntopics =\u00a07'.encode()
    )
    settings = Workspace(tmp_path).settings
    assert (settings.title, settings.model.topics) == ("Café", 7)


@pytest.mark.parametrize("template", template_names())
def test_each_template_is_valid_and_never_overwrites(tmp_path, template):
    assert Workspace(Study.init(tmp_path, template).folder).settings.format == 1
    with pytest.raises(NewstideError, match="already exists"):
        Study.init(tmp_path, template)


@pytest.mark.parametrize("name", ["site", "data"])
def test_someone_elses_folder_is_refused_and_left_alone(tmp_path, name):
    (tmp_path / name).mkdir()
    (tmp_path / name / "index.html").write_text("mine")
    with pytest.raises(NewstideError, match="not made by newstide"):
        Study(tmp_path).run(tmp_path / "articles.csv")
    assert sorted(path.name for path in tmp_path.rglob("*")) == sorted([name, "index.html"])
