"""Whole installs as real processes on loopback: `truemark up` by itself, and the services of compose.yaml."""

import json
import os
import re
import shutil
import signal
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

import psutil
import psycopg
import requests

from tests import seaweed
from tests.servers import Install, free_port, process, program, wait_for

ROOT = Path(__file__).parents[2]
HOST = "truemark.example.com"  # only ever sent as a header
SECRETS = {"POSTGRES_PASSWORD": "for-postgres", "REDIS_PASSWORD": "for-redis", "TRUEMARK_SECRET_KEY": "abcdefgh" * 8}
IMPATIENT = {"TRUEMARK_JOB_LEASE_SECONDS": "3", "TRUEMARK_MODEL_SECONDS": "5"}
REVIEWERS = 32
ADD_USERS = f"""
from labeler.accounts import tokens, users
for number in range({REVIEWERS + 1}):
    print(tokens.issue_token(users.get_or_add_user(f"user{{number}}"), "test"))
"""


def compose_config(folder, settings, check=True):
    """Docker Compose's own reading of the file, with `settings` as its .env."""
    shutil.copy(ROOT / "compose.yaml", folder)
    (folder / ".env").write_text("".join(f"{name}={value}\n" for name, value in settings.items()))
    command = [program("docker-compose", "conda-forge's docker-compose"), "config", "--format", "json"]
    return subprocess.run(command, cwd=folder, env={}, capture_output=True, text=True, check=check)


def send(processes, number):
    for one in processes:
        with suppress(psutil.NoSuchProcess):
            one.send_signal(number)


def has_ended(one):
    with suppress(psutil.NoSuchProcess):
        return one.status() == psutil.STATUS_ZOMBIE
    return True


class Site:
    """Services by name, each with a log of its own."""

    headers = {}

    def __init__(self, folder):
        self.folder, self.port, self.cleanup = folder, free_port(), ExitStack()
        self.services, self.running, self.receiver_port = {}, {}, free_port()
        self.settings = IMPATIENT | {
            "TRUEMARK_WEBHOOK_HOSTS": f"http://127.0.0.1:{self.receiver_port}",
            "no_proxy": "*",
        }
        (folder / "data").mkdir()
        (folder / "data/routes.toml").write_text('[moody]\nkind = "python"\nmodel = "tests.operations.judges:moody"\n')

    def start(self, name, **changes):
        command, options = self.services[name]
        options = {"cwd": ROOT} | options | {"env": options.get("env", os.environ) | changes}
        with (self.folder / f"{name}.log").open("a") as log:
            self.running[name] = self.cleanup.enter_context(process(command, stdout=log, stderr=log, **options))

    def family(self, name):
        parent = psutil.Process(self.running[name].pid)
        return [parent, *parent.children(recursive=True)]

    def kill(self, name):
        family = self.family(name)
        send(family, signal.SIGKILL)
        self.running[name].wait()
        wait_for(lambda: all(map(has_ended, family)))

    def log(self, name="*"):
        return "".join(path.read_text() for path in self.folder.glob(f"{name}.log"))

    def request(self, method, path, token=None, headers=None, **options):
        headers = self.headers | ({"Authorization": f"Token {token}"} if token else {}) | (headers or {})
        with requests.Session() as session:
            session.trust_env = False
            url = f"http://127.0.0.1:{self.port}{path}"
            return session.request(method, url, headers=headers, allow_redirects=False, timeout=120, **options)

    def is_ready(self):
        with suppress(requests.ConnectionError):
            return self.request("GET", "/readyz").ok

    def count(self, rows):
        return self.query(f"SELECT COUNT(*) FROM {rows}")[0][0]

    def add_users(self):
        self.lead, *self.reviewers = self.install.run("shell", "--no-imports", "-c", ADD_USERS).stdout.split()

    def close(self):
        for child in self.running.values():  # there is nothing to save, and some take long to stop gently
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(child.pid, signal.SIGKILL)
        self.cleanup.close()


class Embedded(Site):
    """SQLite, local files, and a `truemark up` that replaces whatever dies."""

    def open(self):
        self.install = Install(self.folder / "data", **self.settings).migrated()
        command = [sys.executable, "-m", "labeler", "up", "--port", str(self.port)]
        self.services["web"] = command, {"env": self.install.environment}
        self.start("web")
        wait_for(self.is_ready)
        self.add_users()

    def processes(self, part):
        words = "labeler.operations.web" if part == "web" else f"--lane {part}"

        def matches(one):
            with suppress(psutil.NoSuchProcess):
                return words in " ".join(one.cmdline())

        return wait_for(lambda: list(filter(matches, self.family("web"))))

    def kill_and_replace(self, part):
        send(self.processes(part), signal.SIGKILL)

    def query(self, sql, timeout=60):
        with closing(sqlite3.connect(self.install.folder / "truemark.sqlite3", timeout=timeout)) as database:
            return database.execute(sql).fetchall()

    def is_writing(self):
        with suppress(sqlite3.OperationalError):
            self.query("BEGIN IMMEDIATE", timeout=0)
            return False
        return True

    def new_install(self, folder):
        return Install(folder)

    @contextmanager
    def refusing_writes(self):
        """A file where a folder should be stops even root."""
        derived = self.install.folder / "files/derived"
        shutil.rmtree(derived, ignore_errors=True)
        derived.touch()
        yield
        derived.unlink()


class Composed(Site):
    """The very commands and variables of compose.yaml, behind an imagined TLS proxy and with files in a bucket.

    Only what a container would keep apart is changed: host names, ports and paths.
    """

    headers = {"Host": HOST, "X-Forwarded-Proto": "https"}
    WORKERS = ("files", "exports", "hosted", "models", "clicks", "training")
    database = "postgres"  # until its own is made

    def open(self):
        self.ports = {name: free_port() for name in ("postgres", "redis", "s3")}
        self._start_bucket_server()
        settings = SECRETS | self.settings | seaweed.keys("writer")
        settings |= {
            "TRUEMARK_SITE_URL": f"https://{HOST}",
            "TRUEMARK_METRICS_TOKEN": "for-metrics",
            "WEB_PROCESSES": 2,
        }
        settings |= {"TRUEMARK_STORAGE_URL": "s3://labels/live", "TRUEMARK_S3_ENDPOINT": self.s3.meta.endpoint_url}
        self.config = json.loads(compose_config(self.folder, settings).stdout)["services"]
        self._start_postgres()
        redis = [program("redis-server", "Debian's redis-server"), *self.config["redis"]["command"][1:]]
        self.services["redis"] = [*redis, "--bind", "127.0.0.1", "--port", str(self.ports["redis"])], {}
        self.start("redis")
        for name, service in self.config.items():
            if "build" in service:
                variables = {key: self._local(name, value) for key, value in service["environment"].items()}
                self.install = Install(self.folder / "data", **variables)
                command = [sys.executable, "-m", "labeler", *(self._local(name, word) for word in service["command"])]
                self.services[name] = command, {"env": self.install.environment}
        self.start("migrate")
        assert self.running["migrate"].wait() == 0, self.log("migrate")
        del self.services["hosted"][1]["env"]["TRUEMARK_MODEL_SECONDS"]  # loading an SDK can take longer than that
        for name in ("web", "scheduler", *self.WORKERS):
            self.start(name)
        self.add_users()
        seaweed.make_bucket(self.ports["s3"], "labels")
        wait_for(self.is_ready)

    def _local(self, service, text):
        places = {
            f"@{name}:{port}": f"@127.0.0.1:{self.ports[name]}" for name, port in (("postgres", 5432), ("redis", 6379))
        }
        places |= {"0.0.0.0": "127.0.0.1", "/tmp/alive": str(self.folder / f"{service}.alive")}
        text = re.sub(r"\b8000\b", str(self.port), text)
        return re.sub("|".join(map(re.escape, places)), lambda match: places[match[0]], text)

    def is_healthy(self, name):
        """By the service's own health check."""
        kind, *words = (self._local(name, word) for word in self.config[name]["healthcheck"]["test"])
        environment = {"PATH": os.environ["PATH"], "PGPORT": str(self.ports["postgres"])}
        return subprocess.run(words, shell=kind == "CMD-SHELL", env=environment, capture_output=True).returncode == 0

    def _start_postgres(self):
        cluster = Path(self.cleanup.enter_context(tempfile.TemporaryDirectory(prefix="truemark-postgres-")))
        server, variables = self.config["postgres"]["command"], self.config["postgres"]["environment"]
        (cluster / "password").write_text(variables["POSTGRES_PASSWORD"])
        options = {"cwd": cluster, "user": "postgres" if os.geteuid() == 0 else None}  # it refuses to run as root
        if options["user"]:
            shutil.chown(cluster, options["user"])
        initdb = Path(program("initdb", "Debian's postgresql")).resolve()
        flags = ["--auth=scram-sha-256", "--pwfile=password", "--encoding=UTF8", "--locale=C.UTF-8", "--no-sync"]
        subprocess.run([initdb, "-U", variables["POSTGRES_USER"], *flags, "data"], check=True, **options)
        flags = ["-D", "data", "-h", "127.0.0.1", "-p", str(self.ports["postgres"]), "-k", "", "-F"]
        self.services["postgres"] = [initdb.with_name(server[0]), *server[1:], *flags], options
        self.start_postgres()
        self.query(f"CREATE DATABASE {variables['POSTGRES_USER']}")
        self._connect(variables["POSTGRES_USER"])

    def start_postgres(self):
        self.start("postgres")
        self._connect(self.database)

    def _connect(self, database):
        def connection():
            with suppress(psycopg.OperationalError):
                return psycopg.connect(self._database_url(database), autocommit=True)

        self.database, self.connection = database, self.cleanup.enter_context(closing(wait_for(connection)))

    def _database_url(self, name):
        return f"postgres://truemark:{SECRETS['POSTGRES_PASSWORD']}@127.0.0.1:{self.ports['postgres']}/{name}"

    def query(self, sql):
        cursor = self.connection.execute(sql)
        return cursor.fetchall() if cursor.description else None

    def is_writing(self):
        return self.count("pg_locks WHERE relation = 'datasets_review'::regclass AND mode = 'RowExclusiveLock'")

    def _start_bucket_server(self):
        self.services["s3"] = seaweed.service(self.folder / "seaweed", self.ports["s3"])
        self.start("s3")
        self.s3 = seaweed.client(self.ports["s3"])

    def processes(self, part):
        return self.family(part)

    def kill_and_replace(self, part, **changes):
        self.kill(part)
        self.start(part, **changes)

    def new_install(self, folder):
        self.query("CREATE DATABASE restored")
        changes = {"DATABASE_URL": self._database_url("restored"), "TRUEMARK_STORAGE_URL": "s3://labels/restored"}
        return Install(folder, **self.install.environment | changes | {"TRUEMARK_DATA": str(folder)})

    @contextmanager
    def refusing_writes(self):
        self.kill_and_replace("files", **seaweed.keys("reader"))
        yield
        self.kill_and_replace("files")


@contextmanager
def opened(kind, folder):
    with closing(kind(folder)) as site:
        site.open()
        yield site


@contextmanager
def frozen(processes):
    send(processes, signal.SIGSTOP)
    try:
        yield
    finally:
        send(processes, signal.SIGCONT)


def when_caught(processes, condition, then):
    """Freezes the processes to look, so that the condition is certain to hold still when `then` strikes."""

    def strikes():
        with frozen(processes):
            if is_caught := condition():
                then()
        return is_caught

    wait_for(strikes)
