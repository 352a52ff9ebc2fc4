"""docker-compose.yml: as Compose reads it, and with its services run as local processes."""

import json
import os
import pkgutil
import re
import shutil
import subprocess
import sys
from contextlib import ExitStack
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx
import pymongo
import pytest

from newstide.crawl import sources
from newstide.crawl.sources import find_api
from support.aws import client, weed_on_loopback
from support.corpus import THEMES, news
from support.processes import free_port, newstide, require, running, wait_until
from support.studies import SETTINGS, new_study

ROOT = Path(__file__).parents[2]
PASSWORD = "p@ss/word"


def services(tmp_path, **variables):
    """`config` needs no engine, so it is given the address of none."""
    nowhere = {"DOCKER_HOST": f"unix://{tmp_path}/none", "DOCKER_CONFIG": str(tmp_path)}
    command = [require("docker-compose"), "--env-file", os.devnull, "config", "--format", "json"]
    return json.loads(subprocess.check_output(command, cwd=ROOT, env=nowhere | variables))[
        "services"
    ]


def test_mongodb_starts_only_when_it_is_asked_for(tmp_path):
    assert set(services(tmp_path)) == {"postgres", "prefect", "s3", "worker"}


def test_services_are_pinned_checked_stored_and_on_loopback(tmp_path):
    found = services(tmp_path, COMPOSE_PROFILES="mongodb")
    assert set(found) == {"postgres", "prefect", "mongo", "s3", "worker"}
    for name, service in found.items():
        assert name == "worker" or re.search(r":\d+\.\d+", service["image"])
        assert service["healthcheck"]["test"]
        assert name == "prefect" or "volume" in {volume["type"] for volume in service["volumes"]}
        assert {port["host_ip"] for port in service.get("ports", [])} <= {"127.0.0.1"}
    assert f":{version('prefect')}-" in found["prefect"]["image"]


def test_each_secret_goes_only_where_it_is_needed(tmp_path):
    apis = (find_api(m.name.replace("_", "-")) for m in pkgutil.iter_modules(sources.__path__))
    keys = {key.variable: f"secret of {key.variable}" for api in apis if (key := api.key)}
    found = services(tmp_path, POSTGRES_PASSWORD=PASSWORD, **keys)

    def holders(secret):
        return {name for name, service in found.items() if secret in json.dumps(service)}

    assert holders(PASSWORD) == {"postgres", "prefect"}
    assert [holders(secret) for secret in keys.values()] == [{"worker"}] * len(keys)


class LocalCompose(ExitStack):
    """Each service's own command, variables and health check, with local addresses and paths."""

    def __init__(self, folder):
        super().__init__()
        self.folder = folder
        self.services = services(folder, POSTGRES_PASSWORD=PASSWORD, COMPOSE_PROFILES="mongodb")
        self.ports = {port: free_port() for port in (5432, 4200, 27017, 8333, 8080)}
        shutil.copytree(ROOT / "infra", folder / "setup")
        shutil.copy(ROOT / "deployments" / "prefect.yaml", folder / "setup")

    def local(self, text):
        text = re.sub(r"(?<=//)(prefect|mongo|s3)(?=:)|^postgres$|0\.0\.0\.0", "127.0.0.1", text)
        text = re.sub(
            r"\b(5432|4200|27017|8333|8080)\b", lambda m: str(self.ports[int(m[0])]), text
        )
        return re.sub(r"(^|(?<= ))(/opt/newstide|/var/lib|(?=/study$))", str(self.folder), text)

    def environment(self, name):
        own = self.services[name].get("environment", {})
        path = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
        home = {"PREFECT_HOME": str(self.folder / f"{name}-home")}
        outer = {key: value for key, value in os.environ.items() if key != "PREFECT_API_URL"}
        return outer | path | home | {key: self.local(value) for key, value in own.items()}

    def start(self, name, command=None, healthy=None, **options):
        service, log = self.services[name], self.folder / f"{name}.log"
        options = {"env": self.environment(name), "cwd": self.folder} | options
        command = command or list(map(self.local, service["command"]))
        process = self.enter_context(running(command, log, **options))
        check = list(map(self.local, service["healthcheck"]["test"][1:]))

        def is_healthy():
            assert process.poll() is None, log.read_text()
            if healthy:
                return healthy()
            return subprocess.run(check, capture_output=True, **options).returncode == 0

        wait_until(is_healthy, name, seconds=400)

    def start_postgres(self):
        """What the image's entry point does. PostgreSQL refuses to run as root."""
        variables = self.environment("postgres")
        data = Path(self.enter_context(TemporaryDirectory()))
        (data / "password").write_text(variables["POSTGRES_PASSWORD"])
        user = {"user": "nobody"} if os.geteuid() == 0 else {}
        if user:
            shutil.chown(data, "nobody")
        role, port = variables["POSTGRES_USER"], self.ports[5432]
        setup = [
            "-D",
            data / "db",
            "-U",
            role,
            "--pwfile",
            data / "password",
            "-A",
            "scram-sha-256",
        ]
        subprocess.run([require("initdb"), "--no-sync", *setup], check=True, cwd=data, **user)
        server = [require("postgres"), "-D", data / "db", "-h", "127.0.0.1", "-p", port, "-k", data]
        self.start("postgres", server, cwd=data, **user)
        create = [
            "createdb",
            "-h",
            "127.0.0.1",
            "-p",
            str(port),
            "-U",
            role,
            variables["POSTGRES_DB"],
        ]
        subprocess.run(create, check=True, env=variables | {"PGPASSWORD": PASSWORD})


@pytest.mark.large
def test_the_whole_arrangement_refreshes_and_publishes_a_study(tmp_path):
    with LocalCompose(tmp_path) as compose:
        ports, local = compose.ports, compose.local
        stores = local('articles = "mongodb://mongo:27017/news"\nartifacts = "s3://newstide/data"')
        settings = f'{SETTINGS}[store]\n{stores}\n[publish]\nto = "s3://newstide/site"\n'
        study = new_study(tmp_path / "study", settings)

        compose.start_postgres()
        (tmp_path / "mongo").mkdir()
        mongod = [require("mongod"), "--dbpath", tmp_path / "mongo", "--port", ports[27017]]
        mongo = compose.enter_context(pymongo.MongoClient("127.0.0.1", ports[27017]))
        mongod += ["--bind_ip", "127.0.0.1", "--nounixsocket"]
        compose.start("mongo", mongod, lambda: mongo.admin.command("ping"))
        # The later of two values for an option counts.
        weed = [*compose.services["s3"]["command"], *weed_on_loopback(tmp_path, ports[8333])]
        require("wget")
        compose.start("s3", [require("weed"), *weed])
        compose.start("prefect")
        compose.start("worker")

        worker = compose.environment("worker")
        news().write_parquet(tmp_path / "news.parquet")
        newstide("import", tmp_path / "news.parquet", "--study", study.folder, env=worker)
        api = compose.enter_context(httpx.Client(base_url=worker["PREFECT_API_URL"], timeout=120))
        deployments = {entry["name"]: entry for entry in api.post("/deployments/filter").json()}
        assert set(deployments) == {"monthly", "daily", "quarter-hourly", "on-demand"}
        run = api.post(
            f"/deployments/{deployments['monthly']['id']}/create_flow_run", json={}
        ).json()

        def ending():
            state = api.get(f"/flow_runs/{run['id']}").json()["state_type"]
            return state if state in ("COMPLETED", "FAILED", "CRASHED") else None

        assert wait_until(ending, "the run", 600) == "COMPLETED", (
            tmp_path / "worker.log"
        ).read_text()
        assert (
            api.get("/admin/settings").json()["server"]["database"]["driver"].startswith("postgres")
        )
        assert mongo.news.command("dbstats")["objects"] >= len(news())
        assert (study.folder / "topics.csv").read_text().count("\n") == 1 + len(THEMES)
        keys = {
            name.lower(): worker[name] for name in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY")
        }
        s3 = client("s3", worker["AWS_ENDPOINT_URL_S3"], **keys)
        page = s3.get_object(Bucket="newstide", Key="site/index.html")["Body"].read()
        assert page == (study.folder / "site" / "index.html").read_bytes()
        assert s3.list_objects_v2(Bucket="newstide", Prefix="data/study-")["KeyCount"]
