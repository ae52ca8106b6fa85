"""`python -m premise worker`, and the examples."""

import signal

import pytest

SLOW = """
import pathlib, time
from premise import tool

@tool
def slow() -> str:
    pathlib.Path("began").touch()
    while not pathlib.Path("go-on").exists():
        time.sleep(0.02)
    return "done"
"""
GREET = "from premise import tool\nfrom words import WORD\n\n@tool\ndef greet():\n    return WORD\n"


@pytest.fixture
def busy(client, offered, python, eventually, tmp_path):
    """A worker that is in the middle of a step, and has had one SIGTERM."""
    (tmp_path / "agent.py").write_text(SLOW)
    worker = python("-m", "premise", "worker", "agent.py")
    eventually(offered)
    run = client.submit("slow")
    eventually((tmp_path / "began").exists)
    worker.terminate()
    eventually(lambda: "stopping" in worker.said())
    return worker, run


def test_sigterm_drains(client, busy, tmp_path):
    worker, run = busy
    (tmp_path / "go-on").touch()
    assert worker.wait(60) == 0
    assert client.get(run.id).result == "done"


def test_a_second_signal_ends_it_at_once(busy):
    worker, _ = busy
    worker.send_signal(signal.SIGINT)
    assert worker.wait(60) == 130


def test_reloading_survives_a_syntax_error(client, offered, python, eventually, tmp_path):
    (tmp_path / "agent.py").write_text(GREET)
    words = tmp_path / "words.py"
    words.write_text("WORD = (")
    worker = python("-m", "premise", "worker", "agent.py", "--reload")
    eventually(lambda: "not serving" in worker.said())
    assert "SyntaxError" in worker.said()

    words.write_text("WORD = 'one'")
    eventually(offered)
    words.write_text("WORD = (")
    eventually(lambda: "the last code still serves" in worker.said())
    assert client.run("greet").result == "one"

    words.write_text("WORD = 'two'")
    eventually(lambda: "stopping" in worker.said())
    eventually(lambda: client.run("greet").result == "two")
    worker.terminate()
    assert worker.wait(60) == 0
    assert worker.said().count("stopping") == 2


def test_files_and_modules_share_their_definitions(offered, python, eventually, tmp_path):
    (tmp_path / "shop").mkdir()
    (tmp_path / "shop/__init__.py").touch()
    (tmp_path / "shop/tools.py").write_text(SLOW)
    (tmp_path / "shop/more.py").write_text("from .tools import slow\n")
    # As Windows saves it, under the name of a module of the standard library.
    other = f"\ufeff{SLOW.replace('slow', 'other')}".replace("\n", "\r\n")
    (tmp_path / "json.tools.py").write_bytes(other.encode())
    worker = python("-m", "premise", "worker", "shop.tools", "shop/more.py", "json.tools.py")
    eventually(lambda: "serving other, slow" in worker.said() or worker.poll())
    assert offered() == ["other", "slow"]


@pytest.mark.parametrize(
    ("target", "text", "said"),
    [
        ("missing.py", "", "there is no file"),
        ("missing", "", "there is no module missing"),
        ("agent.py", "x = 1", "agent.py has no @tool"),
        ("agent.py", "import missing", 'agent.py", line 1'),
    ],
)
def test_code_that_cannot_be_served_is_explained(python, tmp_path, target, text, said):
    (tmp_path / "agent.py").write_text(text)
    worker = python("-m", "premise", "worker", target)
    assert worker.wait(60) == 2
    assert said in worker.said()


def test_a_bad_key_ends_the_worker(client, python, tmp_path, monkeypatch):
    (tmp_path / "agent.py").write_text(SLOW)
    monkeypatch.setenv("PREMISE_API_KEY", "not-a-key")
    worker = python("-m", "premise", "worker", "agent.py")
    assert worker.wait(60) == 1
    assert "(unauthenticated)" in worker.said()
