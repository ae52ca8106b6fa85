"""One `premise dev` for all the tests that need a server, with a tenant for each. Build the repository first."""

import itertools
import json
import os
import re
import subprocess
import sys
import time
from pathlib import Path

import pytest

from premise import Client

ROOT = Path(__file__).resolve().parents[3]
_ENV = dict(os.environ)
_tenants = itertools.count(1)


@pytest.fixture(scope="session")
def root():
    return ROOT


@pytest.fixture(autouse=True)
def _no_settings(monkeypatch):
    for name in [name for name in os.environ if name.startswith("PREMISE_")]:
        monkeypatch.delenv(name)


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    env = {name: value for name, value in _ENV.items() if not re.match("PREMISE_(?!CACHE_DIR|NATS_DOWNLOAD)", name)}
    command = ["node", ROOT / "dist/apps/cli/main.js", "dev", "--port", "0", "--http-port", "0", "--json"]
    command += ["--data", tmp_path_factory.mktemp("data")]
    with subprocess.Popen(command, env=env | {"PREMISE_EMBEDDING_MODEL": "off"}, stdout=subprocess.PIPE) as dev:
        try:
            ready = json.loads(dev.stdout.readline())
            assert "grpc" in ready, ready
            yield ready["grpc"]
        finally:
            dev.terminate()


@pytest.fixture
def client(server, monkeypatch):
    """A new tenant's admin. Its key is also in the environment, for workers and scripts."""
    with Client(server) as operator:
        key = operator.keys.create("tests", roles=["admin"], tenant=f"tenant-{next(_tenants)}")
    monkeypatch.setenv("PREMISE_SERVER", server)
    monkeypatch.setenv("PREMISE_API_KEY", key.secret)
    with Client() as made:
        yield made


@pytest.fixture
def offered(client):
    """The names that the tenant has besides the built-in ones."""
    built_in = {agent.name for agent in client.agents()}
    return lambda: [agent.name for agent in client.agents() if agent.name not in built_in]


@pytest.fixture
def eventually():
    def look_until(look):
        give_up_at = time.monotonic() + 120
        while not (seen := look()):
            assert time.monotonic() < give_up_at, "it never happened"
            time.sleep(0.05)
        return seen

    return look_until


@pytest.fixture
def python(tmp_path):
    """Starts Python in `tmp_path`. The process's `said()` is its standard error so far."""
    started = []

    def start(*arguments):
        log = tmp_path / f"stderr-{len(started)}.txt"
        with log.open("w") as stderr:
            command = [sys.executable, *map(str, arguments)]
            process = subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, stderr=stderr, text=True)
        process.said = log.read_text
        started.append(process)
        return process

    yield start
    for process in started:
        process.kill()
        process.wait()
