"""The command line, timed as a person runs it. Outside services are stand-ins on loopback."""

import os
import re
import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from datetime import date
from itertools import chain, repeat
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event
from typing import Self

import polars as pl
import psutil
from corpora import CORPORA
from harness import Figures, show

from support.aws import KEYS, seaweedfs
from support.mongo import mongod
from support.nyt import days, standing_in
from support.pages import FETCH_SETTINGS, article_page, serving_pages
from support.processes import NEWSTIDE, free_port

_MOST_FETCHED, _MOST_CRAWLED = 2000, 5000  # the second is a day of the NYT's quota


def environment(scratch: Path) -> dict[str, str]:
    """Nothing of the user's own is read or written, and nothing leaves the machine."""
    return KEYS | {
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_ENDPOINT_URL": f"http://127.0.0.1:{free_port()}",
        "PREFECT_HOME": str(scratch / "prefect"),
        "XDG_STATE_HOME": str(scratch / "state"),
        "BROWSER": "true",
    }


def _peak_gib(process: psutil.Process, ended: Event) -> float:
    """Sample often at first, since a quick command lasts only a few tenths of a second."""
    peak, family = 0, [process]
    for pause in chain(repeat(0.025, 20), repeat(0.1)):
        with suppress(psutil.Error):
            family = [process, *process.children(True)] if pause == 0.1 else family
            peak = max(peak, sum(member.memory_info().rss for member in family))
        if ended.wait(pause):
            break
    return peak / 2**30


def sampled(work: Callable[[], object]) -> Figures:
    """Time a call. The memory is this process's highest during it, whatever came before."""
    ended = Event()
    with ThreadPoolExecutor(1) as pool:
        peak, start = pool.submit(_peak_gib, psutil.Process(), ended), time.perf_counter()
        try:
            work()
        finally:
            seconds = time.perf_counter() - start
            ended.set()
    return {"seconds": seconds, "peak_gib": peak.result()}


def timed(folder: Path, *command: object, until: str | None = None) -> Figures:
    """Memory is that of all its processes together. A server is timed `until` it says so."""
    start, ended, said = time.perf_counter(), Event(), ""
    pipes = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True}
    with (
        ThreadPoolExecutor(1) as pool,
        subprocess.Popen(list(map(str, command)), cwd=folder, **pipes) as process,
    ):
        peak = pool.submit(_peak_gib, psutil.Process(process.pid), ended)
        for line in process.stderr:
            said += line
            if until and until in line:
                break
        else:
            process.wait()
        seconds, failed = time.perf_counter() - start, process.poll()
        ended.set()
        process.send_signal(signal.SIGINT)
        process.stderr.read()
    if failed:
        sys.exit(f"{command} failed: {said}")
    return {"seconds": seconds, "peak_gib": peak.result()}


def _median(folder: Path, *command: object) -> Figures:
    return sorted((timed(folder, *command) for _ in range(5)), key=lambda run: run["seconds"])[2]


def warm_up(scratch: Path) -> None:
    """Compile the kernels, and make Prefect's database."""
    timed(scratch, *NEWSTIDE, "demo", "first")


def beginning(scratch: Path) -> None:
    """What needs no corpus."""
    show("", "demo", timed(scratch, *NEWSTIDE, "demo"))
    show("", "init", timed(scratch, *NEWSTIDE, "init", "new"))
    show("", "--help", _median(scratch, *NEWSTIDE, "--help"))
    (scratch / "idle.py").write_text("import prefect\n@prefect.flow\ndef idle(): pass")
    idle = "from newstide.flows import __path__, launch; __path__ += ['.']; launch.launch('idle')"
    show("", "Prefect's start: a flow with no task", timed(scratch, sys.executable, "-c", idle))


@dataclass
class Session:
    name: str
    corpus: Path
    study: Path

    @classmethod
    @contextmanager
    def opened(cls, name: str, work: Path, mongodb: bool, studies: Path | None) -> Iterator[Self]:
        """Start from nothing, or from a copy of the finished study in `studies`."""
        with TemporaryDirectory(dir=work) as scratch, ExitStack() as servers:
            study = Path(scratch, "study")
            if studies:
                shutil.copytree(studies / name, study)
                timed(study, *NEWSTIDE, "build")  # in case an earlier commit made it
                yield cls(name, work / name, study)
                return
            study.mkdir()
            settings = CORPORA[name].settings
            if mongodb:
                servers.enter_context(mongod(Path(scratch), port := free_port()))
                settings += f'[store]\narticles = "mongodb://127.0.0.1:{port}/benchmark"\n'
            (study / "study.toml").write_text(settings)
            yield cls(name, work / name, study)

    def time(self, *arguments: object, label: str = "", until: str | None = None) -> None:
        label = label or " ".join(map(str, arguments))
        show(self.name, label, timed(self.study, *NEWSTIDE, *arguments, until=until))

    def flows(self) -> None:
        self.time("run", *sorted(self.corpus.glob("articles-*")), label="run FILE...")
        self.time("refresh", label="refresh, nothing new")
        self.time("import", self.corpus / "late.parquet", label="import, new articles")
        self.time("refresh", label="refresh, new articles")

    def commands(self) -> None:
        text = pl.read_parquet(self.corpus / "late.parquet")["title"].drop_nulls().str.join(" ")[0]
        text = text[:500]
        for label, arguments in {
            "status": ["status"],
            "topics": ["topics"],
            "classify": ["classify", text],
            "recommend": ["recommend", "--random"],
            "recommend --text": ["recommend", "--text", text],
        }.items():
            show(self.name, label, _median(self.study, *NEWSTIDE, *arguments))
        sheet = self.study / "topics.csv"
        sheet.write_bytes(re.sub(rb"(\n\d+,\"?)", rb"\1The ", sheet.read_bytes(), count=1))
        self.time("build", label="build, after an edit")
        for table in ("timeline", "weights"):
            self.time("export", table)
        self.time("open")
        self.time("curate", "--no-browser", label="curate, until it listens", until="http")

    def trials(self) -> None:
        """The commands that fit."""
        self.time("rerun", "score")
        self.time("fit")
        self.time("compare", "previous")
        self.time("tune", "--topics", "20,40", "--seeds", 2)
        # Seeds from the study's own largest topics work in any language.
        terms = pl.read_csv(self.study / "topics.csv")["terms"].head(5).str.split(", ")
        lines = (f'"{first}" = {rest[:2]}\n' for first, *rest in terms.to_list())
        (self.study / "categories.toml").write_text("".join(dict.fromkeys(lines)))
        self.time("label", "--categories", "categories.toml", label="label")

    def services(self) -> None:
        port = free_port()
        self.time("serve", "--port", port, label="serve, until it listens", until=f":{port}")
        with seaweedfs(self.study.parent / "s3", port := free_port()):
            os.environ["AWS_ENDPOINT_URL"] = f"http://127.0.0.1:{port}"
            # A new SeaweedFS stalls for seconds while it makes its volumes.
            timed(self.study, *NEWSTIDE, "publish", "s3://tests/first")
            self.time("publish", "s3://tests/site", label="publish")
        articles = pl.scan_parquet(self.corpus / "articles-*")
        if "text" in articles.collect_schema():
            self._fetch(articles.head(_MOST_FETCHED).collect()["text"])
        self._crawl(min(articles.select(pl.len()).collect().item(), _MOST_CRAWLED))

    def _beside(self, name: str, settings: str) -> "Session":
        (study := self.study.with_name(name)).mkdir()
        (study / "study.toml").write_text(settings)
        return Session(self.name, self.corpus, study)

    def _fetch(self, texts: pl.Series) -> None:
        session = self._beside("fetched", FETCH_SETTINGS)
        with serving_pages() as site:
            pages = (article_page(text.split("\n")) for text in texts.fill_null(""))
            urls = [site.add(f"/{number}", page) for number, page in enumerate(pages)]
            pl.DataFrame({"url": urls}).write_csv(session.study / "urls.csv")
            timed(session.study, *NEWSTIDE, "import", "urls.csv")
            session.time("fetch", label=f"fetch, {len(urls):,} pages")

    def _crawl(self, count: int) -> None:
        with standing_in() as nyt:
            os.environ["NYT_API_KEY"] = nyt.key
            span = days("2002-01-01", "2003-12-31")
            for number in range(count):
                nyt.add(span[number % len(span)], "harbour")
            source = nyt.source((["harbour"], date(2002, 1, 1), date(2003, 12, 31)))
            session = self._beside("crawled", source + "[fetch]\nenabled = false\n")
            session.time("crawl", label=f"crawl, {count:,} articles")
            month = ["--from", "2002-01-01", "--to", "2002-01-31"]
            session.time("backfill", *month, label="backfill, and the first fit")
