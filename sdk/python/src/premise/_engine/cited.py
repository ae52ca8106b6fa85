"""What one attempt relies on: what it has read, and what the journaled work of earlier attempts had."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable

from .._convert import build
from .._generated import limits, wire
from .._json import dumps
from ..errors import invalid
from ..types import Citation


def checked_citation(given: Citation) -> wire.Citation:
    citation = build(wire.Citation, {key: getattr(given, key, None) for key in ("kind", "owner", "id", "version")})
    if not citation.kind or not citation.id:
        raise invalid("a Citation needs a kind and an id")
    if not citation.owner and citation.kind != wire.CITATION_KIND_SOURCE:
        raise invalid(f"the citation of {citation.id[:64]!r} names no scope, workspace or run")
    for name in (citation.owner, citation.id):
        if len(name) > limits.KEY_CHARS or re.search("[\x00-\x1f\x7f-\x9f]", name):
            raise invalid(f"a name in a citation has at most {limits.KEY_CHARS} characters, and no control character")
    return citation


def _key(citation: wire.Citation, version: int | None = None) -> str:
    return dumps([citation.kind, citation.owner, citation.id, citation.version if version is None else version])


class Cited:
    def __init__(self, journal: Iterable[wire.JournalEntry], on_drop: Callable[[list[str]], None]) -> None:
        self._on_drop = on_drop
        # Each citation that has been added or dropped, in order, and how many of those changes the journal has.
        self.changes: list[wire.Citation] = []
        self.journaled = 0
        self._held: dict[str, wire.Citation] = {}
        # For each citation of earlier attempts, the places of the entries that mention it, and whether they hold it.
        self._mentions: dict[str, list[tuple[int, bool]]] = {}
        self._dropped: set[str] = set()
        for place, entry in enumerate(journal):
            for citation in entry.citations:
                self._held[_key(citation)] = citation
                self._mentions.setdefault(_key(citation), []).append((place, True))
            for citation in entry.uncited:
                self._mentions.get(_key(citation), []).append((place, False))
        self._inherited = dict(self._held)
        self._kept = set(self._held)
        self.changes += [self._held[key] for key, mentions in self._mentions.items() if not mentions[-1][1]]

    @property
    def all(self) -> list[wire.Citation]:
        return list(self._held.values())

    def hold(self, citations: Iterable[wire.Citation]) -> None:
        for citation in citations:
            if _key(citation) not in self._held:
                self.changes.append(citation)
                self._held[_key(citation)] = citation

    def drop(self, citations: Iterable[wire.Citation]) -> None:
        if named := {_key(citation) for citation in citations}:
            self.drop_keys([key for key, held in self._held.items() if key in named or _key(held, 0) in named])

    def drop_keys(self, keys: list[str]) -> None:
        for key in keys:
            if key in self._held:
                self.changes.append(self._held.pop(key))
            if key in self._mentions:
                self._dropped.add(key)
        self._on_drop(keys)

    def restore(self, place: int) -> None:
        """Replayed work rests on all that it did at first, even what this attempt has dropped on the way to it."""
        for key in sorted(self._dropped):
            if next((is_held for at, is_held in reversed(self._mentions[key]) if at <= place), False):
                self.hold([self._inherited[key]])
                self._dropped.remove(key)

    def write_changes(self, since: int, entry: wire.JournalEntry) -> None:
        for key, citation in {_key(each): each for each in self.changes[since:]}.items():
            (entry.citations if key in self._held else entry.uncited).append(citation)

    def mark_journaled(self, count: int, citations: Iterable[wire.Citation]) -> None:
        self.journaled = max(self.journaled, count)
        self._kept.update(_key(citation) for citation in citations)

    def is_kept(self, citations: Iterable[wire.Citation]) -> bool:
        """Whether a later attempt would start out with one of these."""
        return any(_key(citation) in self._kept for citation in citations)
