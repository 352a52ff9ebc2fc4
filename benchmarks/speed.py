"""Every command, flow and estimator on each corpus, with peak memory, beside its peer.

python benchmarks/speed.py DATA [--corpus NAME]... [--part NAME]... [--mongodb | --studies DIR]

It prints each figure as it comes, and at the end a table of seconds and one of memory.
"""

import argparse
import compileall
import os
import sys
import sysconfig
from pathlib import Path
from tempfile import TemporaryDirectory

sys.path.append(str(Path(__file__).parents[1] / "tests"))  # for its servers on loopback

from commands import Session, beginning, environment, warm_up
from corpora import CORPORA, write_corpus
from estimators import estimators
from features import features, refits
from harness import isolated, print_tables

import newstide

STUDY_PARTS = {
    "flows": Session.flows,
    "commands": Session.commands,
    "features": features,
    "refits": refits,
    "trials": Session.trials,
    "services": Session.services,
}
PARTS = ["beginning", *STUDY_PARTS, "estimators"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds the Parquet files")
    parser.add_argument("--corpus", action="append", choices=CORPORA)
    parser.add_argument("--part", action="append", choices=PARTS)
    start = parser.add_mutually_exclusive_group()
    start.add_argument("--mongodb", action="store_true", help="store the articles in MongoDB")
    start.add_argument(
        "--studies", type=Path, help="copy the finished study DIR/NAME, in place of `flows`"
    )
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
        os.environ.update(environment(Path(scratch)))
        warm_up(Path(scratch))
        if "beginning" in parts:
            beginning(Path(scratch))
        for name in options.corpus or CORPORA:
            if not (work / name / "late.parquet").exists():
                isolated(write_corpus, name, options.data, work / name)
            if STUDY_PARTS.keys() & parts:
                with Session.opened(name, work, options.mongodb, options.studies) as session:
                    for part, measure in STUDY_PARTS.items():
                        if (not options.studies) if part == "flows" else (part in parts):
                            measure(session)
            if "estimators" in parts:
                estimators(name, work / name, options.patience)
    print_tables()


if __name__ == "__main__":
    main()
