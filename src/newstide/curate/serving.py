"""Serve a local page until Ctrl-C."""

import logging
import sys
import webbrowser
from contextlib import suppress
from threading import Thread

from newstide.curate.server import LocalPage, PageServer
from newstide.files.output import printable

log = logging.getLogger(__name__)


def serve_page(page: LocalPage, port: int, browser: bool) -> None:
    with PageServer(page, port) as server:
        invitation = printable(page.start())
        with suppress(KeyboardInterrupt):
            # Python hides the log by default, and nobody can open the page without its address.
            print(
                f"{invitation} at {server.url}\nEach change is saved at once. Stop with Ctrl-C.",
                file=sys.stderr,
            )
            if browser:
                # A browser in the terminal does not return until it is closed.
                Thread(target=webbrowser.open, args=[server.url], daemon=True).start()
            server.serve_forever()
        with server.lock:  # a change that is being saved finishes first
            log.info(page.stop())
