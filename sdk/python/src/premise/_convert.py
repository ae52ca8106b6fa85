"""Between wire messages and the dataclasses of `premise.types`, by the generated table of their fields."""

from __future__ import annotations

import dataclasses
import json
import math
from collections.abc import Iterable, Mapping
from datetime import datetime, timedelta, timezone
from numbers import Integral, Real
from typing import Any, TypeVar

from google.protobuf.message import Message

from . import types
from ._generated import limits, wire
from ._generated.shapes import SHAPES, WORDS
from ._json import SURROGATE, check_size, dumps
from .errors import invalid

M = TypeVar("M", bound=Message)
V = TypeVar("V")

Duration = timedelta | float
"""A `timedelta`, or seconds."""

_EPOCH = datetime(1970, 1, 1, tzinfo=timezone.utc)
_MILLISECOND = timedelta(milliseconds=1)


def to_text(text: str) -> wire.Text:
    if not SURROGATE.search(text):
        return wire.Text(text=text)
    return wire.Text(text=SURROGATE.sub("\ufffd", text), exact_json=json.dumps(text))


def from_text(text: wire.Text) -> str:
    return str(json.loads(text.exact_json)) if text.exact_json else text.text


def duration_ms(what: str, duration: object) -> int:
    seconds = duration.total_seconds() if isinstance(duration, timedelta) else duration
    if not isinstance(seconds, int | float) or not 0 <= seconds * 1000 <= limits.DURATION_MS:
        raise invalid(f"{what} is a timedelta or a number of seconds, from 0 to ten years, and not {duration!r}")
    return math.ceil(round(seconds * 1000, 3))


def view(kind: type[V], message: Message) -> V:
    return kind(**_fields_of(message))


def views(kind: type[V], messages: Iterable[Message]) -> list[V]:
    return [view(kind, message) for message in messages]


def _fields_of(message: Any) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for name, (wire_name, kind, of, count) in SHAPES[message.DESCRIPTOR.name].items():
        value = getattr(message, wire_name)
        if kind == "inline":
            fields.update(_fields_of(value))
        elif count == "list":
            fields[name] = [_read(kind, of, item) for item in value]
        elif count.startswith("by "):
            fields[name] = {getattr(item, count[3:]): _read(kind, of, item) for item in value}
        elif count == "map":
            fields[name] = {key: _read(kind, of, item) for key, item in value.items()}
        elif count == "optional" and not message.HasField(wire_name):
            fields[name] = None
        else:
            fields[name] = _read(kind, of, value)
    return fields


def _read(kind: str, of: str, value: Any) -> Any:
    match kind:
        case "text":
            return from_text(value)
        case "json":
            return json.loads(value) if value else None
        case "time" | "instant":
            return _EPOCH + value * _MILLISECOND if value or kind == "instant" else None
        case "duration":
            return value * _MILLISECOND
        case "usd":
            return value / 1e6
        case "enum":
            return WORDS[of].get(value)
        case "message":
            return view(getattr(types, of), value)
    return value


def build(kind: type[M], given: object = None, /, **fields: object) -> M:
    """A message from a dataclass, a dict or keywords. None is absent, and what the wire would change is refused."""
    if isinstance(given, Message) and isinstance(given, kind):
        return given
    name = kind.DESCRIPTOR.name
    rest = {**_given_fields(name, given), **fields}
    message = kind(**_take(name, rest))
    if rest:
        raise invalid(f"{name} has no field {next(iter(rest))!r}")
    return message


def _given_fields(name: str, given: object) -> Mapping[str, object]:
    if given is None or isinstance(given, Mapping):
        return given or {}
    if not dataclasses.is_dataclass(given):
        raise invalid(f"expected a {name} or a dict, and not {type(given).__name__}")
    pairs = ((field, getattr(given, field.name)) for field in dataclasses.fields(given))
    return {field.name: value for field, value in pairs if value != field.default}


def _take(message: str, rest: dict[str, Any]) -> dict[str, object]:
    fields: dict[str, object] = {}
    for name, (wire_name, kind, of, count) in SHAPES[message].items():
        if kind == "inline":
            fields[wire_name] = getattr(wire, of)(**_take(of, rest))
        elif (value := rest.pop(name, None)) is None:
            continue
        elif count == "list":
            if isinstance(value, str | Mapping) or not isinstance(value, Iterable):
                raise invalid(f"{name} must be a list")
            fields[wire_name] = [_write(f"each of {name}", kind, of, item) for item in value]
        elif count == "map":
            if not isinstance(value, Mapping):
                raise invalid(f"{name} must be a dict")
            fields[wire_name] = {_string(name, key): _write(repr(key), kind, of, item) for key, item in value.items()}
        else:
            fields[wire_name] = _write(name, kind, of, value)
    return fields


@dataclasses.dataclass(frozen=True)
class Exactly:
    """A value for a field of JSON, even if it is None."""

    value: object


def _write(what: str, kind: str, of: str, value: Any) -> object:
    match kind:
        case "string":
            return _string(what, value)
        case "text":
            return to_text(value if isinstance(value, str) else _string(what, value))
        case "json":
            text = dumps(value.value if isinstance(value, Exactly) else value, f"the {what}")
            check_size(f"the {what}", len(text.encode()))
            return text
        case "time" | "instant":
            if not isinstance(value, datetime) or value.utcoffset() is None:
                raise invalid(f"{what} must be a datetime with a time zone")
            since = (value - _EPOCH) // _MILLISECOND
            return since if kind == "instant" else max(1, since)
        case "duration":
            return duration_ms(what, value)
        case "usd":
            if not isinstance(value, int | float) or not 0 <= value <= 1e9:
                raise invalid(f"{value!r} is not an amount of usd, which runs from 0 to 1000000000")
            return round(value * 1e6)
        case "enum":
            number = next((number for number, word in WORDS[of].items() if word == value), None)
            if number is None:
                raise invalid(f"{what} is one of {', '.join(WORDS[of].values())}, and not {value!r}")
            return number
        case "message":
            return build(getattr(wire, of), value)
    return _scalar(what, kind, value)


def _string(what: str, value: object) -> str:
    if not isinstance(value, str):
        raise invalid(f"{what} must be a string")
    if SURROGATE.search(value):
        raise invalid(f"{what} holds half of a surrogate pair")
    return value


_RANGES = {"uint32": (0, 2**32 - 1), "uint64": (0, 2**53 - 1), "sint32": (-(2**31), 2**31 - 1)}


def _scalar(what: str, kind: str, value: Any) -> object:
    if kind == "bytes":
        return bytes(value) if isinstance(value, bytes | bytearray | memoryview) else _string(what, value).encode()
    if kind == "bool":
        if not isinstance(value, bool):
            raise invalid(f"{what} is True or False")
        return value
    if kind == "double":
        if not isinstance(value, Real):
            raise invalid(f"{what} must be a number")
        return float(value)
    least, most = _RANGES[kind]
    if not isinstance(value, Integral) or not least <= int(value) <= most:
        raise invalid(f"{what} must be a whole number from {least} to {most}")
    return int(value)
