"""The worker's port for probes."""

import re
import socket
from contextlib import closing
from http.client import HTTPConnection

from test_command import SLOW


def test_probes_follow_the_gateway_and_the_drain(client, python, eventually, tmp_path, monkeypatch):
    def probed(*arguments):
        worker = python("-m", "premise", "worker", "agent.py", *arguments)
        address = eventually(lambda: re.search("probes are at (.*)\n", worker.said()) or "serving" in worker.said())[1]

        def status(path):
            with closing(HTTPConnection(address)) as connection:
                connection.request("GET", path)
                return connection.getresponse().status

        return worker, status

    (tmp_path / "agent.py").write_text(SLOW)
    monkeypatch.setenv("PREMISE_HTTP_PORT", "0")
    with socket.create_server(("127.0.0.1", 0)) as silent:
        alone, status = probed("--server", f"127.0.0.1:{silent.getsockname()[1]}")
        assert [status(path) for path in ("/livez", "/readyz", "/metrics", "/other")] == [200, 503, 200, 404]
        alone.kill()

    worker, status = probed()
    eventually(lambda: status("/readyz") == 200)
    client.submit("slow")
    eventually((tmp_path / "began").exists)
    worker.terminate()
    eventually(lambda: status("/readyz") == 503)
    assert status("/livez") == 200
    (tmp_path / "go-on").touch()
    assert worker.wait(60) == 0
