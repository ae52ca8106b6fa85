"""Pulls offers for free slots, claims and runs them, and keeps each report until the manager has committed it."""

from __future__ import annotations

import asyncio
import itertools
import logging
import os
import uuid
from collections import Counter
from typing import Any

from .._channel import Channel
from .._generated import limits, wire
from .._json import payload
from .._loop import settle, spawn
from ..definitions import Definition
from ..errors import PremiseError
from .attempt import Attempt, Ending, failed, failure, refusal_of
from .catalog import Catalog
from .credentials import Credentials
from .execution import Execution
from .stream import Stream

logger = logging.getLogger("premise")

# How long a worker that stops waits for the manager to take its last reports.
_FAREWELL_SECONDS = 3


def number_setting(name: str, default: int, least: int = 0) -> int:
    text = os.environ.get(name, "").strip()
    if text and not (text.isdecimal() and int(text) >= least):
        raise PremiseError("config_invalid", f"{name} must be a whole number from {least} up, not {text!r}")
    return int(text) if text else default


class Service:
    def __init__(
        self,
        catalog: Catalog,
        channel: Channel,
        credentials: Credentials,
        slots: int,
        user_loop: asyncio.AbstractEventLoop,
    ) -> None:
        self._catalog = catalog
        self._channel = channel
        self._credentials = credentials
        self._slots = slots
        self._user_loop = user_loop
        self._id = uuid.uuid4().hex[:16]
        self._claims = itertools.count(1)
        self._attempts: dict[tuple[str, int, int], Attempt] = {}
        # Attempts, and effects that have outlived theirs: a person would have to settle one that is cut off.
        self._under_way: set[asyncio.Task[Any]] = set()
        self._busy: Counter[Definition] = Counter()
        self._pulled: Counter[Definition] = Counter()
        self._stopping: asyncio.Task[None] | None = None
        self._started = False

    @property
    def ready(self) -> bool:
        return self._started and self._stream.connected and not self._stopping

    async def start(self, patient: bool) -> None:
        loop = asyncio.get_running_loop()
        self._draining: asyncio.Future[None] = loop.create_future()
        self._abandoned: asyncio.Future[None] = loop.create_future()
        hello = wire.WorkerHello(worker_id=self._id, contracts=[each.contract for each in self._catalog.all])
        self._stream = Stream(self._channel, hello, self._credentials, self._receive)
        self._running = spawn(self._stream.keep_open(patient))
        self._running.add_done_callback(lambda _: self._begin_stop(0))
        try:
            await asyncio.wait([self._stream.welcomed, self._running], return_when=asyncio.FIRST_COMPLETED)
        except asyncio.CancelledError:
            self._begin_stop(0)
            raise
        if self._running.done():
            await self.wait()
        self._started = True

    async def stop(self, grace: float) -> None:
        await asyncio.wait([self._begin_stop(grace)])

    async def wait(self) -> None:
        await asyncio.wait([self._running])
        await self.stop(0)
        if not self._running.cancelled():
            self._running.result()

    def _begin_stop(self, grace: float) -> asyncio.Task[None]:
        self._stopping = self._stopping or spawn(self._drain(grace))
        return self._stopping

    async def _drain(self, grace: float) -> None:
        settle(self._draining)
        self._stream.post(wire.WorkRequest(draining=True))
        await self._idle(grace)
        for attempt in self._attempts.values():
            attempt.end(Ending("suspended", "its worker is stopping", wire.Suspend()))
        await self._idle(_FAREWELL_SECONDS)
        settle(self._abandoned)
        self._running.cancel()
        await asyncio.wait([self._running])
        await self._channel.close()

    async def _idle(self, seconds: float) -> None:
        loop = asyncio.get_running_loop()
        until = loop.time() + seconds
        while self._under_way and loop.time() < until:
            await asyncio.wait(self._under_way, timeout=until - loop.time())

    def _follow(self, task: asyncio.Task[Any]) -> None:
        self._under_way.add(task)
        task.add_done_callback(self._under_way.discard)

    def _receive(self, response: wire.WorkResponse) -> None:
        if response.HasField("welcome"):
            self._pulled.clear()
            if self._draining.done():
                self._stream.post(wire.WorkRequest(draining=True))
            for each in self._catalog.all:
                self._pull(each)
        for pulled in response.offers:
            definition = self._catalog.by_version.get((pulled.name, pulled.version))
            if not definition or self._draining.done():
                self._stream.post(wire.WorkRequest(returned=[pulled.offer]))
                continue
            self._pulled[definition] -= 1
            self._busy[definition] += 1
            self._follow(spawn(self._take(definition, pulled.offer)))
        if hints := set(response.hints):
            for attempt in self._attempts.values():
                if attempt.holder in hints:
                    attempt.hint()

    def _pull(self, definition: Definition) -> None:
        slots = min(definition.slots or self._slots, limits.WORKER_SLOTS)
        free = slots - self._busy[definition] - self._pulled[definition]
        if free > 0 and not self._draining.done():
            self._pulled[definition] += free
            pull = wire.Pull(name=definition.name, version=definition.version, slots=free)
            self._stream.post(wire.WorkRequest(pulls=[pull]))

    async def _take(self, definition: Definition, offer: wire.Offer) -> None:
        key = (offer.run_id, offer.order, offer.attempt)
        attempt = Attempt(self._stream, offer, f"{self._id}.{next(self._claims)}", self._abandoned)
        try:
            # An offer may come twice.
            if self._attempts.setdefault(key, attempt) is attempt:
                reply = await attempt.send(wire.WorkerRequest(claim=wire.Claim()), self._draining)
                if reply.HasField("assignment"):
                    await self._work(definition, attempt, reply.assignment)
        except Exception as error:
            logger.warning("gave up an attempt of %s in the run %s: %s", definition.name, offer.run_id, error)
        finally:
            attempt.release()
            if self._attempts[key] is attempt:
                del self._attempts[key]
            self._busy[definition] -= 1
            self._pull(definition)

    async def _work(self, definition: Definition, attempt: Attempt, assignment: wire.Assignment) -> None:
        execution = Execution(attempt, assignment, definition, self._catalog, self._credentials, self._user_loop)
        timeout_ms = assignment.order.timeout_ms
        attempt.keep_alive(assignment.heartbeat_interval_ms / 1000)
        spawn(execution.run())
        await attempt.pause(timeout_ms / 1000)
        attempt.end(failed(wire.TERMINAL_REASON_TIMED_OUT, f"it took over {timeout_ms} ms"))
        for effect in execution.calls.activities.effects_under_way():
            self._follow(effect)

        ending, usage = attempt.ended.result(), execution.calls.allowance.take_usage()
        try:
            reply = await attempt.send(_last_request(ending, usage, execution))
        except PremiseError as error:
            if ending.kind not in ("completed", "passed") or error.retryable:
                raise
            # Silence would pass for a lost worker, and the work would be done again and again with the cause untold.
            reply = await attempt.send(_last_request(failure(error), usage, execution))
        if refusal_of(reply) is not None:
            logger.debug("the report of %s in the run %s came too late", definition.name, attempt.offer.run_id)


def _last_request(ending: Ending, usage: wire.Usage | None, execution: Execution) -> wire.WorkerRequest:
    """Even an attempt that was replaced reports, so that what it spent is on record."""
    if isinstance(ending.last, wire.Suspend):
        ending.last.MergeFrom(wire.Suspend(usage=usage))
        return wire.WorkerRequest(suspend=ending.last)
    report = wire.Report(terminal_reason=wire.TERMINAL_REASON_FAILED, usage=usage, versions=execution.versions)
    report.MergeFrom(ending.last or wire.Report())
    if ending.kind in ("completed", "passed"):
        report.citations.extend(execution.calls.cited.all)
    else:
        report.artifact = payload(ending.why, "the error")
    return wire.WorkerRequest(report=report)
