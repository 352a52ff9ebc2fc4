"""The cache of machine code, tested on a small package in separate processes."""

import json
import os
import subprocess
import sys
from importlib import import_module

import pytest

IMPORT = "from newstide.numeric.kernels import intrinsic, kernel\n"
FILES = {
    "__init__": "",
    "unrelated": "def greet(): return 'hello'",
    "constants": "OFFSET = 100",
    "operations": f"""{IMPORT}
@intrinsic
def thousand(_, x):
    return x(x), lambda context, builder, signature, values: values[0].type(1000)
""",
    "inner": f"""{IMPORT}
from toy.constants import OFFSET
from toy.operations import thousand
@kernel
def inner(x): return 2 * x + OFFSET + thousand(x)
""",
    "middle": f"""{IMPORT}
from toy import inner
@kernel
def middle(x): return inner.inner(x)
""",
    "outer": f"""{IMPORT}
from toy.middle import middle
from toy.unrelated import greet
@kernel
def outer(x): return middle(x)
""",
}
CALL = "from toy.outer import outer; print([outer({}), len(outer.dispatcher.stats.cache_hits)])"


@pytest.fixture
def toy(tmp_path):
    (package := tmp_path / "toy").mkdir()
    for name, source in FILES.items():
        (package / f"{name}.py").write_text(source)
    return package


def start(toy, argument=1, first=""):
    return subprocess.Popen(
        [sys.executable, "-B", "-c", first + CALL.format(argument)],
        cwd=toy.parent,
        env=os.environ | {"NUMBA_CACHE_DIR": str(toy.parent / "cache")},
        stdout=subprocess.PIPE,
    )


def outcome(process):
    """Return the kernel's result, and whether its code came from the cache."""
    result, hits = json.loads(process.communicate(timeout=120)[0])
    return result, bool(hits)


def edit(path, old, new):
    path.write_text(path.read_text().replace(old, new))


def cached_files(toy):
    return {path for path in (toy.parent / "cache").rglob("*") if path.is_file()}


@pytest.mark.slow
def test_a_caller_is_compiled_again_only_when_something_that_it_uses_changes(toy):
    assert outcome(start(toy)) == (1102, False)
    files = cached_files(toy)
    edit(toy / "unrelated.py", "hello", "goodbye")
    os.utime(toy / "inner.py", (0, 0))  # as copying into an image may
    assert outcome(start(toy)) == (1102, True)
    for name, old, new, expected in [
        ("inner", "@kernel\ndef inner(x): return 2", "\n@kernel\ndef inner(x): return 3", 1103),
        ("constants", "100", "200", 1203),
        ("operations", "1000", "2000", 2203),
    ]:
        edit(toy / f"{name}.py", old, new)
        assert outcome(start(toy)) == (expected, False)
    assert cached_files(toy) == files


@pytest.mark.slow
def test_processes_that_compile_at_once_keep_every_signature(toy):
    expected = {1: 1102, 0.25: 1100.5}
    for from_cache in (False, True):
        processes = [start(toy, argument) for argument in expected]
        assert [*map(outcome, processes)] == [(value, from_cache) for value in expected.values()]


@pytest.mark.slow
def test_a_process_that_outlives_an_upgrade_does_not_pass_on_its_old_code(toy):
    upgrade = (
        "import pathlib, toy.outer; path = pathlib.Path('toy/operations.py');"
        "path.write_text(path.read_text().replace('1000', '2000'));"
    )
    assert outcome(start(toy, first=upgrade)) == (1102, False)
    assert outcome(start(toy)) == (2102, False)


def test_a_damaged_cache_file_is_replaced(tmp_path, monkeypatch):
    (tmp_path / "lone_kernel.py").write_text(f"{IMPORT}def double(x): return 2 * x")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr("numba.core.config.CACHE_DIR", "")
    module = import_module("lone_kernel")
    module.kernel(module.double)(1)
    (path,) = tmp_path.rglob("*.nbc")
    path.write_bytes(path.read_bytes()[:500])
    for hits in (0, 1):
        double = module.kernel(module.double)
        assert (double(4), len(double.dispatcher.stats.cache_hits)) == (8, hits)
