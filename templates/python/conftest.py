"""Starts a server of the tests' own, and serves the agent on it."""

import json
import shutil
import subprocess

import pytest
from agent import support

from premise import Client, Worker

# The installation that wrote this project, unless `premise` is on PATH.
WRITER = json.loads(r"""__COMMAND__""")
PREMISE = ["premise"] if shutil.which("premise") else WRITER


@pytest.fixture(scope="session")
def client(tmp_path_factory):
    options = ["--json", "--port", "0", "--http-port", "0", "--data", str(tmp_path_factory.mktemp("premise"))]
    with subprocess.Popen([*PREMISE, "dev", *options], stdout=subprocess.PIPE, text=True) as dev:
        try:
            started = json.loads(dev.stdout.readline() or "{}")
            assert "grpc" in started, f"premise dev did not start: {started}"
            with Worker(support, server=started["grpc"]), Client(server=started["grpc"]) as connected:
                yield connected
        finally:
            dev.terminate()
