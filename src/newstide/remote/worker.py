"""What an AWS Batch job runs: `python -m newstide.remote.worker VERSION s3://… REQUEST`.

It is given a place in S3 and nothing else of the study, and it does not load Prefect.
"""

import logging
import sys
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from newstide import progress
from newstide.cloud import messages
from newstide.cloud.version import require_version
from newstide.errors import NewstideError

log = logging.getLogger("newstide")


def main(version: str, *arguments: str) -> int:
    log.setLevel(logging.INFO)
    log.addHandler(messages.Sender())
    try:
        require_version(version, "Build the worker's image from the same source, and push it.")
        with progress.listening(partial(messages.send, "progress")):
            _work(*arguments)
    except MemoryError:
        return messages.OUT_OF_MEMORY
    except NewstideError as error:
        messages.send("end", str(error))
        return 1
    messages.send("end", None)
    return 0


def _work(url: str, request: str) -> None:
    from newstide.remote.fit_request import fulfil
    from newstide.stores.s3_artifacts import S3Artifacts

    with TemporaryDirectory(prefix="newstide-") as folder:
        fulfil(S3Artifacts(Path(folder), url), request)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
