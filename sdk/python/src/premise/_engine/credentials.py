"""The secrets that a worker's own config names, and their removal from all that it sends."""

from __future__ import annotations

import json
import re
import traceback
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from google.protobuf.message import Message

from .._generated import limits, wire
from .._json import dumps
from ..errors import PremiseError, WorkError
from .attempt import describe

_PREFIX = "PREMISE_CREDENTIAL_"
# A shorter value would turn up in ordinary text, which redaction would then spoil.
_LEAST_CHARS = 8
_JSON_TOKEN = re.compile(r'"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*')


def _invalid(message: str) -> PremiseError:
    return PremiseError("config_invalid", message)


def _read_secret(variable: str, path: str) -> str:
    try:
        return Path(path).read_text(encoding="utf-8-sig")
    except (OSError, UnicodeError) as error:
        # The path is left out: it is the secret itself if someone has mixed up the two variables.
        cause = error.strerror if isinstance(error, OSError) else "it is not UTF-8"
        raise _invalid(f"cannot read the file that {variable} names: {cause}") from None


def _secrets_in(value: str) -> list[str]:
    """A server that is sent `Bearer TOKEN` may well repeat only the token."""
    match = re.fullmatch(r"[\w-]+ +(\S+)", value)
    return [value, match[1]] if match and len(match[1]) >= _LEAST_CHARS else [value]


def _spellings(char: str) -> str:
    """A pattern for one character: as it is, or as a URL, JSON or `repr` may escape it."""
    if char.isascii() and char.isalnum():
        return char
    percent = "".join(f"%{byte:02x}" for byte in char.encode(errors="surrogatepass"))
    units = re.sub("(.{4})", r"\\\\u\1", char.encode("utf-16-be", "surrogatepass").hex())
    escaped = {"/": "\\/", " ": "+", "'": "\\'"}.get(char, dumps(char)[1:-1])
    return f"(?:(?i:{percent}|{units})|{'|'.join(re.escape(each) for each in dict.fromkeys([escaped, char]))})"


class Credentials:
    def __init__(self, values: Mapping[str, str]) -> None:
        self._values = values
        self.longest = max(map(len, values.values()), default=0)
        secrets = [(name, secret) for name, value in values.items() for secret in _secrets_in(value)]
        # Longest first, so that a secret that holds another is replaced whole.
        secrets.sort(key=lambda pair: -len(pair[1]))
        self._patterns = [(name, re.compile("".join(map(_spellings, secret)))) for name, secret in secrets]

    @classmethod
    def from_env(cls, env: Mapping[str, str]) -> Credentials:
        """Reads each `PREMISE_CREDENTIAL_<NAME>`, and the file that each `PREMISE_CREDENTIAL_<NAME>_FILE` names."""
        values: dict[str, str] = {}
        for variable, text in env.items():
            if not variable.startswith(_PREFIX) or not text.strip():
                continue
            match = re.fullmatch(r"(\w{1,64}?)(_FILE)?", variable.removeprefix(_PREFIX).upper(), re.ASCII)
            if not match:
                raise _invalid(f"{variable} must end in a name of at most 64 letters, digits and underscores")
            if match[1] in values:
                raise _invalid(f"the credential {match[1]} is set twice, once by {variable}")
            value = (_read_secret(variable, text.strip()) if match[2] else text).strip()
            if not _LEAST_CHARS <= len(value) <= limits.CREDENTIAL_CHARS:
                span = f"{_LEAST_CHARS} to {limits.CREDENTIAL_CHARS}"
                raise _invalid(f"the credential in {variable} must have {span} characters")
            values[match[1]] = value
        return cls(values)

    def get(self, name: str) -> str:
        key = name.upper()
        if key not in self._values:
            message = f"this worker has no credential {key}: set {_PREFIX}{key} or {_PREFIX}{key}_FILE"
            raise WorkError(message, retry=False, happened=False)
        return self._values[key]

    def redact_text(self, text: str) -> str:
        for name, pattern in self._patterns:
            text = pattern.sub(f"[credential {name}]", text)
        return text

    def redact(self, data: bytes) -> bytes:
        """Puts `[credential NAME]` for each value. JSON stays JSON, and bytes that hold no value are kept."""
        if not self._patterns:
            return data
        text = data.decode(errors="surrogateescape")
        redacted = self.redact_text(text)
        # Only an escape can hide a value from a search of the text.
        if redacted == text and "\\" not in text:
            return data
        try:
            json.loads(text)
        except ValueError:
            return redacted.encode(errors="surrogateescape")
        return _JSON_TOKEN.sub(self._redact_token, text).encode(errors="surrogateescape")

    def _redact_token(self, token: re.Match[str]) -> str:
        value = json.loads(token[0]) if token[0].startswith('"') else token[0]
        clean = self.redact_text(value)
        return token[0] if clean == value else dumps(clean)

    def redact_message(self, message: Message, *, names: bool) -> None:
        """Cleans all the content of a message, in place. With `names`, also its plain strings."""
        if not self._patterns:
            return
        names = names or isinstance(message, wire.Text | wire.Versions)
        for field, value in message.ListFields():
            if field.message_type and field.message_type.GetOptions().map_entry:
                continue
            is_one = isinstance(value, Message | str | bytes | int | float)
            if field.message_type:
                for each in [value] if is_one else value:
                    self.redact_message(each, names=names)
            elif is_one:
                setattr(message, field.name, self._clean(value, field.name, names))
            else:
                value[:] = [self._clean(each, field.name, names) for each in value]

    def _clean(self, value: Any, field: str, names: bool) -> Any:
        if isinstance(value, bytes):
            return self.redact(value)
        if not isinstance(value, str) or not names:
            return value
        return self.redact(value.encode()).decode() if field.endswith("_json") else self.redact_text(value)

    def redact_error(self, error: BaseException) -> BaseException:
        """The exception itself if no part of it shows a credential, and else one with only its message and verdicts."""
        if not self._patterns:
            return error
        whole = f"{''.join(traceback.format_exception(error))} {error!r} {vars(error)}"
        if self.redact_text(whole) == whole:
            return error
        message = self.redact_text(describe(error))
        if isinstance(error, WorkError):
            return WorkError(message, retry=error.retry, happened=error.happened, code=error.code)
        return WorkError(message)
