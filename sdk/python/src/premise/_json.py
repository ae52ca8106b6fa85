"""JSON as the services and the TypeScript SDK read and write it."""

from __future__ import annotations

import json
import math
import re
from collections.abc import Mapping
from decimal import Decimal
from typing import Any

from pydantic_core import PydanticSerializationError, to_jsonable_python

from ._generated import limits
from .errors import PremiseError, invalid

SURROGATE = re.compile("[\ud800-\udfff]")


def plain(value: object, what: str = "the value", depth: int = 0) -> Any:
    """Only lists, dicts and scalars. It takes all that Pydantic can write, and NumPy's arrays and numbers."""
    if value is None or type(value) in (str, int, bool):
        return value
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None
    if isinstance(value, list | tuple | Mapping):
        if depth >= limits.NESTING:
            raise PremiseError("limit_exceeded", f"{what} nests deeper than the limit of {limits.NESTING} levels")
        if isinstance(value, Mapping):
            return {_key(key, what): plain(item, what, depth + 1) for key, item in value.items()}
        return [plain(item, what, depth + 1) for item in value]
    try:
        simpler = to_jsonable_python(value, by_alias=True, fallback=_from_array)
    except (PydanticSerializationError, TypeError, ValueError) as error:
        raise invalid(f"{what} cannot be written as JSON: {error}") from error
    return simpler if isinstance(simpler, str | int) else plain(simpler, what, depth)


def _key(key: object, what: str) -> str:
    simple = plain(key, what)
    return simple if isinstance(simple, str) else dumps(simple)


def _from_array(value: Any) -> Any:
    if hasattr(value, "tolist"):
        return value.tolist()
    raise TypeError(f"it holds a {type(value).__name__}")


def dumps(value: object, what: str = "the value") -> str:
    text = json.dumps(plain(value, what), ensure_ascii=False, separators=(",", ":"))
    return SURROGATE.sub(lambda half: f"\\u{ord(half[0]):04x}", text)


def payload(value: object, what: str) -> bytes:
    """The JSON that is stored for a value. It refuses one that is past a limit."""
    data = dumps(value, what).encode()
    check_size(what, len(data))
    return data


def check_size(what: str, size: int, most: int = limits.PAYLOAD_BYTES) -> None:
    if size > most:
        raise PremiseError("limit_exceeded", f"{what} is {_mebibytes(size)}; the limit is {_mebibytes(most)}")


def _mebibytes(size: int) -> str:
    return f"{math.ceil(size / 2**20 * 10) / 10:g} MiB"


def canonical(value: Any, *, sort: bool = True) -> str:
    """Plain data as JavaScript writes it, with keys in the order of their UTF-16 units."""
    if isinstance(value, dict):
        keys = sorted(value, key=lambda key: key.encode("utf-16-be", "surrogatepass")) if sort else value
        return "{" + ",".join(f"{dumps(key)}:{canonical(value[key], sort=sort)}" for key in keys) + "}"
    if isinstance(value, list):
        return "[" + ",".join(canonical(item, sort=sort) for item in value) + "]"
    return _number(value) if isinstance(value, float) else dumps(value)


def _number(value: float) -> str:
    if value == 0:
        return "0"
    digits = Decimal(repr(value)).normalize()
    return format(digits, "f" if 1e-6 <= abs(value) < 1e21 else "e")
