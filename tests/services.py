"""Real servers on loopback: PostgreSQL, and SeaweedFS for S3. A test skips without the program."""

import json
import os
import shutil
import socket
import subprocess
import tempfile
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import pytest

from tests.serving import free_ports, wait_for

PASSWORD = "s3cret/p@ss"


class PostgreSQL:
    def __init__(self, programs, folder, user):
        self._programs, self._folder = programs, folder
        self._account = "nobody" if os.geteuid() == 0 else None  # it refuses to run as root
        self.user, (self.port,) = user, free_ports(1)
        self.url = f"postgresql://{user}:{PASSWORD}@127.0.0.1:{self.port}/postgres"
        Path(folder, "password").write_text(PASSWORD)
        for path in (folder, f"{folder}/password") if self._account else ():
            shutil.chown(path, self._account)
        self.run("initdb", "-U", user, "--pwfile=password", "-A", "password", "-E", "UTF8", "-N")

    def run(self, program, *arguments, **how):
        variables = {"PGPASSWORD": PASSWORD, "PGPORT": str(self.port), "PGDATA": "data"}
        command = [self._programs / program, *arguments]
        subprocess.run(
            command, cwd=self._folder, user=self._account, env=variables, check=True, **how
        )

    def start(self):
        self.run("pg_ctl", "start", "-l", "log", "-o", "-h 127.0.0.1 -k '' -F")

    def stop(self):
        self.run("pg_ctl", "stop", "-m", "fast")

    def connect(self):
        import psycopg2

        login = {"user": self.user, "password": PASSWORD, "dbname": "postgres"}
        return closing(psycopg2.connect(host="127.0.0.1", port=self.port, **login))


@contextmanager
def postgresql(user="ghvae"):
    debians = Path("/usr/lib/postgresql").glob("*/bin/initdb")
    if not (found := shutil.which("initdb") or max(debians, default=None)):
        pytest.skip("PostgreSQL's server (initdb) is not installed")
    pytest.importorskip("psycopg2", reason="the extra `postgres` is not installed")
    with tempfile.TemporaryDirectory() as folder:  # tmp_path is closed to other users
        server = PostgreSQL(Path(found).resolve().parent, folder, user)
        server.start()
        try:
            yield server
        finally:
            with suppress(subprocess.CalledProcessError):  # a test may have left it stopped
                server.stop()


class S3:
    """`weed server` holds the objects. Its S3 gateway is a second process, which can be stopped."""

    def __init__(self, program, folder):
        self._program, self._folder = program, folder
        self._processes = {}
        names = [
            f"{part}.port{kind}" for part in ("master", "volume", "filer") for kind in ("", ".grpc")
        ]
        *ports, self._port, self._grpc = free_ports(len(names) + 2)
        self._ports = dict(zip(names, ports, strict=True))
        self.url = f"http://127.0.0.1:{self._port}"
        # All that boto3 could look for elsewhere, such as at a cloud's metadata address.
        self.environment = {
            "AWS_ENDPOINT_URL": self.url,
            "AWS_ACCESS_KEY_ID": "ghvae",
            "AWS_SECRET_ACCESS_KEY": PASSWORD,
            "AWS_DEFAULT_REGION": "us-east-1",
            "AWS_EC2_METADATA_DISABLED": "true",
        }
        keys = {"accessKey": "ghvae", "secretKey": PASSWORD}
        identity = {"name": "ghvae", "credentials": [keys], "actions": ["Admin"]}
        Path(folder, "s3.json").write_text(json.dumps({"identities": [identity]}))

    def start(self):
        if "server" not in self._processes:
            self._spawn(
                "server",
                *("-dir=.", "-ip=127.0.0.1", "-filer", "-filer.localSocket=filer.sock"),
                *("-master.peers=none", "-master.telemetry=false", "-master.volumeSizeLimitMB=64"),
                *("-volume.max=32", "-volume.minFreeSpace=0"),
                *(f"-{name}={port}" for name, port in self._ports.items()),
            )
            wait_for(lambda: _listens(self._ports["filer.port.grpc"]), 120, 0.1)
        filer = f"127.0.0.1:{self._ports['filer.port']}.{self._ports['filer.port.grpc']}"
        self._spawn(
            "s3",
            *(f"-filer={filer}", "-config=s3.json", "-localSocket=s3.sock"),
            *(f"-port={self._port}", f"-port.grpc={self._grpc}", "-port.iceberg=0"),
        )
        wait_for(lambda: _listens(self._port), 120, 0.1)

    def stop(self, name="s3"):
        if process := self._processes.pop(name, None):
            process.kill()
            process.wait()

    def client(self):
        import boto3

        login = {"aws_access_key_id": "ghvae", "aws_secret_access_key": PASSWORD}
        return boto3.client("s3", "us-east-1", endpoint_url=self.url, **login)

    def _spawn(self, name, *flags):
        command = [self._program, "-logdir=.", name, "-ip.bind=127.0.0.1", *flags]
        with Path(self._folder, f"{name}.log").open("a") as log:
            self._processes[name] = subprocess.Popen(
                command, cwd=self._folder, env={}, stdout=log, stderr=log
            )


@contextmanager
def s3():
    tools = Path(__file__).parents[1] / ".tools" / "bin"
    if not (found := shutil.which("weed") or shutil.which("weed", path=tools)):
        pytest.skip("SeaweedFS (weed) is not installed")
    pytest.importorskip("boto3", reason="the extra `s3` is not installed")
    with tempfile.TemporaryDirectory() as folder:
        server = S3(found, folder)
        try:
            server.start()
            yield server
        finally:
            server.stop()
            server.stop("server")


def _listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
