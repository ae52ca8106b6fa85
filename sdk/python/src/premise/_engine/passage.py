"""Sends one text to the manager as it is written, with one piece in flight."""

from __future__ import annotations

import asyncio
import contextlib

from .._convert import to_text
from .._generated import limits, wire
from .._loop import spawn
from ..errors import PremiseError
from .attempt import Attempt
from .credentials import Credentials

# Each piece is a commit, so what comes within this time goes together.
_INTERVAL_SECONDS = 0.1
# The limit counts UTF-16 units, of which a character may have two.
_PIECE_CHARS = limits.DETAIL_CHARS // 2


class Passage:
    def __init__(self, attempt: Attempt, number: int, credentials: Credentials) -> None:
        self._attempt = attempt
        self._number = number
        self._credentials = credentials
        self._pending = ""
        self._pieces = 0
        self._broken = False
        self._ended = asyncio.Event()
        self._sending: asyncio.Task[None] | None = None

    def write(self, text: str) -> None:
        if not self._broken and not self._ended.is_set():
            self._pending += text
            self._sending = self._sending or spawn(self._send())

    async def end(self) -> None:
        self._ended.set()
        self._sending = self._sending or spawn(self._send())
        await asyncio.wait([self._sending])

    async def _send(self) -> None:
        try:
            while text := self._take():
                self._pieces += 1
                piece = wire.StreamText(passage=self._number, piece=self._pieces, text=to_text(text))
                await self._attempt.send(wire.WorkerRequest(stream_text=piece), self._attempt.ended)
                if len(text) < _PIECE_CHARS:
                    with contextlib.suppress(asyncio.TimeoutError):
                        await asyncio.wait_for(self._ended.wait(), _INTERVAL_SECONDS)
        except PremiseError:
            # The work goes on without its watchers. Whatever is wrong, its next call will meet it too.
            self._broken = True
        self._sending = None

    def _take(self) -> str:
        if self._broken or self._attempt.over:
            return ""
        text = self._credentials.redact_text(self._pending)
        end = min(len(text) if self._ended.is_set() else self._safe_length(text), _PIECE_CHARS)
        self._pending = text[end:]
        return text[:end]

    def _safe_length(self, text: str) -> int:
        """Holds back what may begin a credential: its length, and then the word, as an encoded one is longer."""
        end = max(0, len(text) - self._credentials.longest)
        while self._credentials.longest and end > 0 and "!" <= text[end - 1] <= "~":
            end -= 1
        return end
