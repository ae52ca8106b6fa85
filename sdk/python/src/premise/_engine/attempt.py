"""One holder's hold on one attempt."""

from __future__ import annotations

import asyncio
import contextlib
import math
import time
from dataclasses import dataclass
from typing import Literal, Protocol

from .._generated import limits, wire
from .._loop import backoff, pause, spawn
from ..errors import AttemptOver, PremiseError, WorkError, has_code


class Link(Protocol):
    """Carries calls to the gateway. Each is one try, which raises `unavailable` if it should be made again."""

    async def request(self, offer: wire.Offer, request: wire.WorkerRequest) -> wire.WorkerReply: ...

    async def service(self, offer: wire.Offer, call: wire.AgentServiceCall) -> bytes: ...


@dataclass(frozen=True)
class Ending:
    """How an attempt ended on the worker: `why` is for people, and `last` is what the manager is told."""

    kind: Literal["completed", "passed", "failed", "suspended", "replaced"]
    why: str
    last: wire.Report | wire.Suspend | None = None


REPLACED = Ending("replaced", "it was replaced or withdrawn")


def truncate(text: str) -> str:
    return text if len(text) <= limits.DETAIL_CHARS else f"{text[: limits.DETAIL_CHARS - 1]}…"


def describe(error: BaseException) -> str:
    if isinstance(error, WorkError | PremiseError | AttemptOver):
        return str(error)
    with contextlib.suppress(Exception):
        return f"{type(error).__name__}: {error}".removesuffix(": ")
    return type(error).__name__


def failed(reason: int, why: str) -> Ending:
    return Ending("failed", truncate(why), wire.Report(terminal_reason=reason))


def failure(error: BaseException) -> Ending:
    """The ending for whatever user code raised."""
    reason = wire.TERMINAL_REASON_FAILED
    if has_code(error, "limit_exceeded", "input_invalid"):
        reason = wire.TERMINAL_REASON_GAVE_UP
    elif isinstance(error, WorkError):
        if error.code == "budget_exhausted":
            reason = wire.TERMINAL_REASON_BUDGET_EXHAUSTED
        elif error.code == "denied":
            reason = wire.TERMINAL_REASON_DENIED
        elif not error.retry:
            is_withdrawn = error.code == "premise_withdrawn"
            reason = wire.TERMINAL_REASON_PREMISE_WITHDRAWN if is_withdrawn else wire.TERMINAL_REASON_GAVE_UP
    return failed(reason, describe(error))


def refusal_of(reply: wire.WorkerReply) -> int | None:
    return reply.refusal.kind if reply.HasField("refusal") else None


class Attempt:
    """Carries the requests, keeps the claim alive, and knows when the attempt is over."""

    def __init__(self, link: Link, offer: wire.Offer, holder: str, abandoned: asyncio.Future[None]) -> None:
        self.link = link
        self.offer = offer
        self.holder = holder
        self.ended: asyncio.Future[Ending] = asyncio.get_running_loop().create_future()
        self._abandoned = abandoned
        self._interval = math.inf
        # When the last request that the manager accepted was sent. The wall clock also counts a machine's sleep.
        self._confirmed_at = 0.0
        self._heartbeat: asyncio.TimerHandle | None = None
        self._hinted = False

    @property
    def over(self) -> bool:
        return self.ended.done()

    def end(self, ending: Ending) -> None:
        """Only the first ending counts."""
        if not self.over:
            self.ended.set_result(ending)

    def over_error(self) -> AttemptOver:
        return AttemptOver(f"the attempt is over: {self.ended.result().why}")

    def check(self) -> None:
        if self.over:
            raise self.over_error()

    async def pause(self, seconds: float | None) -> None:
        await pause(seconds, self.ended)

    async def send(
        self, request: wire.WorkerRequest, give_up: asyncio.Future[None] | asyncio.Future[Ending] | None = None
    ) -> wire.WorkerReply:
        """Sends a request until the manager answers it, or `give_up` is done."""
        give_up = give_up or self._abandoned
        first_sent_at = time.time()
        failures = 0
        while True:
            try:
                # A repeated journal entry gets the answer to its first copy, which says nothing about the claim since.
                return await self._try(request, first_sent_at if request.HasField("journal") else time.time())
            except PremiseError as error:
                if not error.retryable:
                    raise
                failures += 1
                await pause(backoff(failures, 0.01, 0.5), give_up)
                if give_up.done():
                    raise

    def keep_alive(self, interval: float) -> None:
        """Sends heartbeats until `release`. They go on after the ending, while the report waits for its commit."""
        self._interval = interval
        self._heartbeat = asyncio.get_running_loop().call_later(0 if self._hinted else interval, self._beat)

    def hint(self) -> None:
        """Sends the next heartbeat at once. One that came before the claim would be refused, so it waits for that."""
        if self.over or self._hinted:
            return
        self._hinted = True
        if self._heartbeat:
            self._heartbeat.cancel()
            self.keep_alive(self._interval)

    def release(self) -> None:
        if self._heartbeat:
            self._heartbeat.cancel()

    async def ask(self) -> None:
        """Asks the manager now, and ends the attempt unless it is still this holder's."""
        if not self.over:
            await self.send(wire.WorkerRequest(heartbeat=wire.Heartbeat()))

    async def confirm(self) -> None:
        """Raises unless the attempt is still this holder's. After a silence, such as a pause, it asks the manager."""
        while not self.over and time.time() - self._confirmed_at > 2 * self._interval:
            await self.ask()
        self.check()

    def _beat(self) -> None:
        self._hinted = False
        self.keep_alive(self._interval)
        # One try each: the next heartbeat is the retry.
        spawn(self._try(wire.WorkerRequest(heartbeat=wire.Heartbeat()), time.time()))

    async def _try(self, request: wire.WorkerRequest, sent_at: float) -> wire.WorkerReply:
        request.order, request.attempt, request.holder = self.offer.order, self.offer.attempt, self.holder
        reply = await self.link.request(self.offer, request)
        refusal = refusal_of(reply)
        if refusal is None:
            self._confirmed_at = max(self._confirmed_at, sent_at)
        elif refusal == wire.REFUSAL_KIND_ATTEMPT_OVER or request.HasField("heartbeat"):
            self.end(REPLACED)
        return reply
