"""Every command, flow and estimator on each corpus, with peak memory, beside its peer.

python benchmarks/speed.py DATA [--corpus NAME]... [--part NAME]... [--mongodb]
"""

import argparse
import compileall
import os
import sys
import sysconfig
from pathlib import Path
from tempfile import TemporaryDirectory

sys.path.append(str(Path(__file__).parents[1] / "tests"))  # for its servers on loopback

import commands
from corpora import CORPORA, write_corpus
from estimators import estimators
from harness import isolated

import newstide

PARTS = ["flows", "commands", "trials", "services", "estimators"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds the Parquet files")
    parser.add_argument("--corpus", action="append", choices=CORPORA)
    parser.add_argument("--part", action="append", choices=PARTS, help="`flows` always runs")
    parser.add_argument("--mongodb", action="store_true", help="store the articles in MongoDB")
    parser.add_argument("--patience", type=float, default=600, help="seconds for each peer")
    parser.add_argument("--work", type=Path, default=Path(".benchmarks"), help="keeps the corpora")
    options = parser.parse_args()
    parts, work = options.part or PARTS, options.work.resolve()
    work.mkdir(parents=True, exist_ok=True)
    for folder in [
        sysconfig.get_path("purelib"),
        Path(newstide.__file__).parent,
        *map(Path(__file__).parents[1].joinpath, ("flows", "tasks")),
    ]:
        compileall.compile_dir(folder, quiet=2)  # as pip does when it installs
    with TemporaryDirectory(dir=work) as scratch:
        os.environ.update(commands.environment(Path(scratch)))
        commands.beginning(Path(scratch))
        for name in options.corpus or CORPORA:
            if not (work / name / "late.parquet").exists():
                isolated(write_corpus, name, options.data, work / name)
            with commands.Session.opened(name, work, options.mongodb) as session:
                for part in ["flows", *(part for part in PARTS[1:-1] if part in parts)]:
                    getattr(session, part)()
            if "estimators" in parts:
                estimators(name, work / name, options.patience)


if __name__ == "__main__":
    main()
