"""Serve the curate page until Ctrl-C."""

import logging
import sys
import webbrowser
from contextlib import suppress
from threading import Thread

from newstide.curate.curator import Curator
from newstide.curate.server import CurateServer

log = logging.getLogger(__name__)


def curate(curator: Curator, port: int, browser: bool) -> None:
    curator.sheet()  # With no model, or a broken topics.csv, fail here and not on the page.
    with CurateServer(curator, port) as server, suppress(KeyboardInterrupt):
        # Python hides the log by default, and nobody can open the page without its address.
        print(
            f"Curate the topics at {server.url}\nEach edit is saved at once. Stop with Ctrl-C.",
            file=sys.stderr,
        )
        if browser:
            # A browser in the terminal does not return until it is closed.
            Thread(target=webbrowser.open, args=[server.url], daemon=True).start()
        server.serve_forever()
    log.info("Stopped. `newstide build` brings the site up to date.")
