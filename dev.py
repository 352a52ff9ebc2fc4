"""Set up .venv from the lock file, then run the demo or the tests.

python3 dev.py demo [DIR]
python3 dev.py test [PYTEST ARGUMENTS]
python3 dev.py setup
"""

import hashlib
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
LOCK = ROOT / "requirements.lock"
EVERYTHING = "demo,dask,dev"
# One worker more than there are cores, since tests often wait for the servers that each starts.
IN_PARALLEL = [f"--numprocesses={min((os.cpu_count() or 1) + 1, 5)}", "--dist=worksteal"]


def install(extras: str) -> None:
    wanted = hashlib.sha256(LOCK.read_bytes() + (ROOT / "pyproject.toml").read_bytes()).hexdigest()
    stamp = VENV / f"installed-{extras}"
    if stamp.exists() and stamp.read_text() == wanted:
        return
    print(f"Installing newstide[{extras}] into {VENV}", file=sys.stderr)
    venv.create(VENV, with_pip=True, symlinks=os.name != "nt")
    pip = [PYTHON, "-m", "pip", "install", "--quiet", "--constraint", LOCK.name]
    if subprocess.call([*pip, "--editable", f".[{extras}]"], cwd=ROOT):
        sys.exit("The installation failed; pip's message is above.")
    stamp.write_text(wanted)


def main() -> int:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("newstide needs Python 3.11 or later.")
    command, arguments = sys.argv[1:2], sys.argv[2:]
    if command not in (["demo"], ["test"], ["setup"]):
        sys.exit(__doc__)
    install("demo" if command == ["demo"] else EVERYTHING)
    if command == ["demo"]:
        return subprocess.call([PYTHON, "-m", "newstide", "demo", *arguments])
    if command == ["test"]:
        return subprocess.call([PYTHON, "-m", "pytest", *IN_PARALLEL, *arguments], cwd=ROOT)
    return 0


if __name__ == "__main__":
    sys.exit(main())
