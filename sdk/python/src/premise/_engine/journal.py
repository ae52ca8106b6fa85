"""What earlier attempts have recorded, under the fingerprints that the TypeScript SDK gives it."""

from __future__ import annotations

import base64
import hashlib
import json
from collections import defaultdict, deque
from collections.abc import Iterable
from typing import Any

from .._generated import wire
from .._json import canonical

Trace = dict[str, list[Any]]
"""What work leaves behind besides its result. A replay skips journaled work, so its trace is journaled too."""

_TRACE = " trace "


def empty_trace() -> Trace:
    return {"evidence": [], "proposal": [], "effects": [], "uncited": []}


def digest(data: bytes) -> str:
    return base64.urlsafe_b64encode(hashlib.sha256(data).digest()).decode().rstrip("=")


def fingerprint_of(tool: str, input: Any) -> str:
    return digest(canonical([tool, input]).encode())


def trace_fingerprint(fingerprint: str, output: bytes) -> str:
    """A trace is recorded before its output, so it names that output: a try that was cut off between has another."""
    return f"{fingerprint}{_TRACE}{digest(output)}"


class Inheritance:
    """Each entry is given out once, with its place in the journal."""

    def __init__(self, entries: Iterable[wire.JournalEntry]) -> None:
        # The effects inside journaled work that has finished. No call of this attempt is one of them.
        self.enclosed_effects: set[str] = set()
        self._entries: dict[str, deque[tuple[int, wire.JournalEntry]]] = defaultdict(deque)
        for place, entry in enumerate(entries):
            self._entries[entry.fingerprint].append((place, entry))
        for entry in entries:
            fingerprint, is_trace, _ = entry.fingerprint.partition(_TRACE)
            alike = self._entries.get(fingerprint, ()) if is_trace else ()
            if any(trace_fingerprint(fingerprint, each.output) == entry.fingerprint for _, each in alike):
                self.enclosed_effects.update(json.loads(entry.output).get("effects", ()))

    def take(self, fingerprint: str) -> tuple[int, wire.JournalEntry] | None:
        alike = self._entries.get(fingerprint)
        return alike.popleft() if alike else None

    def take_trace(self, fingerprint: str, output: bytes) -> Trace:
        found = self.take(trace_fingerprint(fingerprint, output))
        return dict(json.loads(found[1].output)) if found else {}
