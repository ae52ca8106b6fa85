import enum
import json
import random
import struct
import subprocess
from datetime import date, datetime, timedelta, timezone

import pytest

from premise import Client, PremiseError, types
from premise._convert import build, view
from premise._engine.credentials import Credentials
from premise._engine.journal import fingerprint_of
from premise._generated import wire
from premise._json import payload, plain

FINGERPRINTS = """
import { readFileSync } from 'node:fs';
import { parseResult } from '#lib/contracts/json.js';
import { fingerprintOf } from '#lib/sdk/worker/inheritance.js';
console.log(JSON.stringify(parseResult(readFileSync(0, 'utf8')).map((value) => fingerprintOf('tool', value))));
"""


def any_value(chance, depth=0):
    def text():
        return "".join(chance.choices('ab10"\\\n\0\x7fé\u2028\uffee😀\ud800', k=chance.randrange(4)))

    makers = [
        text,
        lambda: struct.unpack("d", chance.randbytes(8))[0],
        lambda: chance.randrange(-999, 999) * 10.0 ** chance.randrange(-10, 24),
        lambda: chance.randrange(-(10**25), 10**25) // 10 ** chance.randrange(25),
        lambda: chance.choice([None, True, False, -0.0]),
        lambda: [any_value(chance, depth + 1) for _ in range(3)],
        lambda: {text(): any_value(chance, depth + 1) for _ in range(3)},
    ]
    return chance.choice(makers[: 7 if depth < 3 else 5])()


def test_fingerprints_are_those_of_the_typescript_sdk(root):
    chance = random.Random(1)
    values = plain([any_value(chance) for _ in range(2000)])
    command = ["node", "--input-type=module", "--eval", FINGERPRINTS]
    theirs = subprocess.run(command, cwd=root, input=payload(values, "the values"), capture_output=True, check=True)
    assert [fingerprint_of("tool", value) for value in values] == json.loads(theirs.stdout)


class Colour(enum.Enum):
    RED = "red"


class Array:
    def tolist(self):
        return [1.5, float("nan")]


def test_python_values_become_json():
    value = {1: (Colour.RED, date(2030, 1, 31)), "array": Array(), "usage": types.Usage(tokens=1)}
    assert plain(value) == {"1": ["red", "2030-01-31"], "array": [1.5, None], "usage": {"tokens": 1, "usd": 0}}


def test_what_cannot_be_json_is_refused():
    loop = []
    loop.append(loop)
    for value, code, problem in [
        ({"a": object()}, "input_invalid", "it holds a object"),
        (loop, "limit_exceeded", "nests deeper"),
        ("x" * 2**23, "limit_exceeded", "the result is 8.1 MiB; the limit is 8 MiB"),
    ]:
        with pytest.raises(PremiseError, match=problem) as raised:
            payload(value, "the result")
        assert raised.value.code == code


def test_a_dataclass_survives_the_wire():
    draft = types.MemoryDraft(
        text="half \ud800",
        class_="user",
        metadata={"big": 10**30},
        time=datetime(1969, 7, 20, tzinfo=timezone.utc),
        source=types.MemorySource(uri="mail:1", max_age=timedelta(days=1)),
        cites=[types.MemoryRef(id="a", version=2)],
    )
    assert (
        view(types.MemoryDraft, wire.MemoryDraft.FromString(build(wire.MemoryDraft, draft).SerializeToString()))
        == draft
    )


@pytest.mark.parametrize(
    ("fields", "problem"),
    [
        ({"txet": "a"}, "no field 'txet'"),
        ({"time": datetime(2030, 1, 31)}, "with a time zone"),
        ({"class_": "Semantic"}, "one of working, episodic"),
        ({"cites": "a"}, "cites must be a list"),
        ({"confidence": "high"}, "must be a number"),
    ],
)
def test_what_the_wire_would_change_is_refused(fields, problem):
    with pytest.raises(PremiseError, match=problem):
        build(wire.MemoryDraft, fields)


@pytest.mark.parametrize("saved", [b"s3cret-value", b"s3cret-value\r\n", b"\xef\xbb\xbfs3cret-value\n\n"])
def test_a_credential_is_read_from_a_file_as_it_is_saved(tmp_path, saved):
    (tmp_path / "secret").write_bytes(saved)
    assert (
        Credentials.from_env({"PREMISE_CREDENTIAL_SHOP_FILE": str(tmp_path / "secret")}).get("shop") == "s3cret-value"
    )


def test_a_credential_is_struck_however_it_is_spelled():
    secret = 'pa"ss/wörd 😀\\'
    credentials = Credentials.from_env({"PREMISE_CREDENTIAL_A": secret, "PREMISE_CREDENTIAL_PIN": "12345678"})
    data = json.dumps({secret: [json.dumps(secret), "pa%22ss%2Fw%C3%B6rd+%F0%9F%98%80%5c", 12345678, "a\nb"]}).encode()
    struck = {"[credential A]": ['"[credential A]"', "[credential A]", "[credential PIN]", "a\nb"]}
    assert json.loads(credentials.redact(data)) == struck
    assert "wörd" not in str(credentials.redact_error(KeyError(secret)))


@pytest.mark.parametrize(
    ("settings", "problem"),
    [
        ({"PREMISE_SERVER": "http://127.0.0.1:7440"}, "must be host:port"),
        ({"PREMISE_TLS": "yes"}, "on or off"),
        ({"PREMISE_TLS_CA": "no-such-file.pem"}, "cannot read the CA file"),
        ({"PREMISE_TLS_CA": __file__}, "holds no PEM certificate"),
    ],
)
def test_a_bad_setting_is_refused(monkeypatch, settings, problem):
    for name, value in settings.items():
        monkeypatch.setenv(name, value)
    with pytest.raises(PremiseError, match=problem):
        Client()
