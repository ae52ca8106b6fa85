"""What one attempt has under way. Once all of that only waits, the attempt is suspended and its slot is free."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable, Coroutine, Iterator
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any, TypeVar

from .._generated import wire
from .._loop import now_ms, spawn
from .allowance import Meter
from .attempt import Attempt, Ending
from .journal import Trace

T = TypeVar("T")

# User code runs in other threads, and needs this long after a finished call to make the next.
_SETTLE_SECONDS = 0.03


class MustAwait(Exception):
    """Raised inside a call that can go on only in a later attempt."""


@dataclass(eq=False)
class Enclosure:
    """Journaled work, which may make calls of its own."""

    owner: Activities
    outer: Enclosure | None
    label: str
    meter: Meter | None
    trace: Trace
    waits: int = 0


ENCLOSURE: ContextVar[Enclosure | None] = ContextVar("premise_enclosure", default=None)


class Activities:
    def __init__(self, attempt: Attempt) -> None:
        self.closed = False
        self._attempt = attempt
        # Whether each call is an effect.
        self._in_flight: dict[asyncio.Task[Any], bool] = {}
        self._enclosing: set[Enclosure] = set()
        # When each sleep ends, or 0 for a wait that the manager ends.
        self._waits: list[int] = []
        self._look: asyncio.TimerHandle | None = None

    def enclosures(self) -> Iterator[Enclosure]:
        """The journaled work from within which this is called, innermost first."""
        each = ENCLOSURE.get()
        while each and each.owner is self:
            yield each
            each = each.outer

    @property
    def meter(self) -> Meter | None:
        return next((each.meter for each in self.enclosures()), None)

    @property
    def label(self) -> str:
        return next((each.label for each in self.enclosures()), "")

    def effects_under_way(self) -> list[asyncio.Task[Any]]:
        return [task for task, is_effect in self._in_flight.items() if is_effect]

    async def close(self) -> None:
        """Lets no further call begin, and waits for the effects, which must not be cut off."""
        self.closed = True
        if effects := self.effects_under_way():
            await asyncio.wait(effects)

    async def track(self, work: Callable[[], Coroutine[Any, Any, T]], *, is_effect: bool = False) -> T:
        """The work goes on, and is recorded, even if its caller is cancelled."""
        if self.closed:
            await self._attempt.pause(None)
        self._attempt.check()
        task = spawn(work())
        self._in_flight[task] = is_effect
        task.add_done_callback(self._finished)
        await asyncio.wait([task])
        if isinstance(task.exception(), MustAwait):
            await self.wait(0)
        return task.result()

    async def enclose(self, label: str, meter: Meter | None, trace: Trace, work: Callable[[], Awaitable[T]]) -> T:
        """Runs the user's part of a tracked call, so that the calls and the usage inside it are known as its own."""
        enclosure = Enclosure(self, next(self.enclosures(), None), label, meter or self.meter, trace)
        self._enclosing.add(enclosure)
        token = ENCLOSURE.set(enclosure)
        try:
            return await work()
        finally:
            ENCLOSURE.reset(token)
            self._enclosing.remove(enclosure)

    async def wait(self, until_ms: int) -> None:
        """Returns at `until_ms` if other work keeps the attempt going that long. With 0 it only ever raises."""
        around = list(self.enclosures())
        self._waits.append(until_ms)
        for each in around:
            each.waits += 1
        self._suspend_if_idle()
        try:
            await self._attempt.pause((until_ms - now_ms()) / 1000 if until_ms else None)
            self._attempt.check()
        finally:
            self._waits.remove(until_ms)
            for each in around:
                each.waits -= 1
            self._suspend_if_idle()

    def _finished(self, task: asyncio.Task[Any]) -> None:
        del self._in_flight[task]
        self._suspend_if_idle()

    def _suspend_if_idle(self) -> None:
        if self._look:
            self._look.cancel()
        if self._waits:
            self._look = asyncio.get_running_loop().call_later(_SETTLE_SECONDS, self._suspend)

    def _suspend(self) -> None:
        stalled = sum(each.waits > 0 for each in self._enclosing)
        if self.closed or not self._waits or len(self._in_flight) > stalled:
            return
        awaits = 0 in self._waits
        suspend = wire.Suspend(resume_at_ms=min(filter(None, self._waits), default=0), awaits=awaits)
        self._attempt.end(Ending("suspended", "it waits" if awaits else "it sleeps", suspend))
