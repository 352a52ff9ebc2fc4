"""What Prefect adds to a run, and how fast `status` is. STUDY must be a finished study.

python benchmarks/operating.py STUDY
"""

import argparse
import os
import statistics
import subprocess
import sys
import time

# Each does a run in which no stage has anything to do.
WITHOUT_PREFECT = """
import sys
from newstide.stages import fetch, fit, score, select, updating, vectorize, workspace
study = workspace.Workspace(sys.argv[1])
fetch.fetch(study)
selection = select.select(study)
score.score(study, selection, fit.fit(study, vectorize.vectorize(study, selection)))
updating.update_site(study)
"""
PREFECTS_OWN_SERVER = "import sys; from newstide.flows.run import run; run(sys.argv[1])"
SETTINGS = {
    "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
    "PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY": "false",
    "DO_NOT_TRACK": "1",
    "PREFECT_SERVER_EPHEMERAL_STARTUP_TIMEOUT_SECONDS": "180",
}


def seconds(arguments: list[str]) -> float:
    env = {name: value for name, value in os.environ.items() if name != "PREFECT_API_URL"}
    start = time.perf_counter()
    subprocess.run(
        [sys.executable, *arguments], env=env | SETTINGS, check=True, capture_output=True
    )
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("study")
    parser.add_argument("--repeats", type=int, default=3)
    given = parser.parse_args()
    commands = {
        "newstide run": ["-m", "newstide", "run", "--study", given.study],
        "on Prefect's own temporary server": ["-c", PREFECTS_OWN_SERVER, given.study],
        "the stages alone": ["-c", WITHOUT_PREFECT, given.study],
        "newstide status": ["-m", "newstide", "status", "--study", given.study],
    }
    for name, arguments in commands.items():
        times = [seconds(arguments) for _ in range(given.repeats)]
        print(f"{name:<36}{statistics.median(times):6.2f} s ({min(times):.2f}-{max(times):.2f})")


if __name__ == "__main__":
    main()
