"""Set up .venv from the lock file, then run the demo, the tests or the static checks.

python3 dev.py demo [DIR]
python3 dev.py test [PYTEST ARGUMENTS]
python3 dev.py check
python3 dev.py setup
"""

import hashlib
import os
import platform
import shutil
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PROGRAMS = VENV / ("Scripts" if os.name == "nt" else "bin")
PYTHON = PROGRAMS / ("python.exe" if os.name == "nt" else "python")
LOCK = ROOT / "requirements.lock"
EVERYTHING = "demo,dask,dev"
# One worker more than there are cores, since tests often wait for the servers that each starts.
IN_PARALLEL = [f"--numprocesses={min((os.cpu_count() or 1) + 1, 5)}", "--dist=worksteal"]


def refuse_unsupported_machine() -> None:
    if not (3, 11) <= sys.version_info < (3, 15):
        sys.exit(
            f"newstide needs Python 3.11 to 3.14, and this is {platform.python_version()}. "
            "Run this command with one of those, such as python3.14."
        )
    if (sys.platform, platform.machine()) == ("darwin", "x86_64"):
        sys.exit(
            "newstide does not run on an Intel Mac, for which Numba and ONNX Runtime are no longer "
            "built. On Apple Silicon, use an arm64 Python rather than one under Rosetta."
        )


def install(extras: str) -> None:
    wanted = hashlib.sha256(LOCK.read_bytes() + (ROOT / "pyproject.toml").read_bytes()).hexdigest()
    stamp = VENV / f"installed-{extras}"
    if stamp.exists() and stamp.read_text() == wanted:
        return
    print(f"Installing newstide[{extras}] into {VENV}", file=sys.stderr)
    venv.create(VENV, with_pip=True, symlinks=os.name != "nt")

    def installed(installer: list[str], *arguments: str) -> bool:
        locked = ["install", "--quiet", "--constraint", LOCK.name, *arguments]
        return not subprocess.call([PYTHON, "-m", *installer, *locked], cwd=ROOT)

    project = ["--editable", f".[{extras}]"]
    # The demo starts sooner if it compiles only the modules that it imports.
    bytecode = ["--compile-bytecode"] if extras == EVERYTHING else []
    here = ["--python", str(PYTHON)]  # or UV_PYTHON would send the packages to another Python
    # uv is several times faster, but only pip knows of a mirror in pip's own settings.
    by_uv = installed(["pip"], "uv") and installed(["uv", "pip"], *here, *bytecode, *project)
    if not (by_uv or installed(["pip"], *project)):
        sys.exit("The installation failed; pip's message is above.")
    stamp.write_text(wanted)


def check() -> int:
    """mypy and import-linter need the package in one folder, so they read a copy laid out so."""
    package = ROOT / "build" / "newstide"
    shutil.rmtree(package, ignore_errors=True)
    for source, target in {"src/newstide": "", "flows": "flows", "tasks": "tasks"}.items():
        shutil.copytree(ROOT / source, package / target, ignore=lambda *_: ["__pycache__"])
    settings = ROOT / "pyproject.toml"
    failures = [
        subprocess.call([PROGRAMS / "ruff", "check"], cwd=ROOT),
        subprocess.call([PROGRAMS / "ruff", "format", "--check"], cwd=ROOT),
        subprocess.call([PROGRAMS / "mypy", "--config-file", settings], cwd=package.parent),
        subprocess.call([PROGRAMS / "lint-imports", settings], cwd=package.parent),
    ]
    return int(any(failures))


def main() -> int:
    refuse_unsupported_machine()
    command, arguments = sys.argv[1:2], sys.argv[2:]
    if command not in (["demo"], ["test"], ["check"], ["setup"]):
        sys.exit(__doc__)
    install("demo" if command == ["demo"] else EVERYTHING)
    if command == ["demo"]:
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # the install left that to this run
        return subprocess.call([PYTHON, "-m", "newstide", "demo", *arguments])
    if command == ["test"]:
        return subprocess.call([PYTHON, "-m", "pytest", *IN_PARALLEL, *arguments], cwd=ROOT)
    return check() if command == ["check"] else 0


if __name__ == "__main__":
    sys.exit(main())
