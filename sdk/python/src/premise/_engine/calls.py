"""The calls of one attempt. Each is made once and recorded, and a later attempt gets it from the journal."""

from __future__ import annotations

import asyncio
import itertools
import json
import time
from collections import defaultdict
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any

from .._generated import wire
from .._json import payload
from .._loop import backoff
from ..errors import AttemptOver, PremiseError, WorkError
from .activities import Activities, MustAwait
from .allowance import Allowance, Meter, budget_exhausted
from .attempt import Attempt, Ending, refusal_of
from .cited import Cited
from .journal import Inheritance, Trace, empty_trace, fingerprint_of, trace_fingerprint
from .refusals import refusal_error, refused
from .user_code import Output

# How long a call that is held for a key or a resource keeps its slot, once its attempt's own effects are done.
_BUSY_PATIENCE_SECONDS = 1
# How long a call inside costed work waits for room in a budget. It may be waiting for that work's own reservation.
_NESTED_PATIENCE_SECONDS = 30


@dataclass(frozen=True)
class Try:
    """One try of a definition."""

    input: bytes
    add_evidence: Callable[[Any], None]
    idempotency_key: str = ""
    meter: Meter | None = None


@dataclass(frozen=True)
class ToolCall:
    tool: str
    input: bytes
    cost: wire.Usage | None
    run: Callable[[Try], Awaitable[Output]]
    check: Callable[[bytes], None]
    """Raises if the output is not what the tool promises."""


def _did_not_happen(error: BaseException) -> bool:
    return isinstance(error, WorkError) and error.happened is False


class Calls:
    """Results are redacted JSON: the caller gets what a later attempt would."""

    def __init__(self, attempt: Attempt, assignment: wire.Assignment, redact: Callable[[bytes], bytes]) -> None:
        self.trace = empty_trace()
        self.allowance = Allowance(assignment)
        self.activities = Activities(attempt)
        self.cited = Cited(assignment.journal, lambda keys: self.leave({"uncited": keys}))
        self._attempt = attempt
        self._redact = redact
        self._journal = Inheritance(assignment.journal)
        self._numbers = itertools.count(assignment.last_call + 1)
        # How many granted effects are being tried, and when the last of them was done.
        self._tries_under_way = 0
        self._tried_at = -float("inf")
        self._turns: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._occurrences: dict[str, int] = defaultdict(int)

    def leave(self, part: Trace) -> None:
        """Adds to the trace of the attempt, and of the journaled work from within which it is called."""
        for trace in (self.trace, *(each.trace for each in self.activities.enclosures())):
            for name, items in part.items():
                trace[name].extend(items)

    async def note(self, label: str, work: Callable[[], Awaitable[object]]) -> Any:
        """Runs the SDK's own work once for the order. It costs nothing, and rests on nothing."""
        fingerprint = fingerprint_of("", label)

        async def make(_: Meter | None) -> bytes:
            return self._redact(payload(await work(), "a journaled result"))

        async def run() -> bytes:
            found = self._journal.take(fingerprint)
            return found[1].output if found else await self._perform(wire.Journal(), fingerprint, None, make, False)

        return json.loads(await self.activities.track(run))

    async def once(
        self, label: str, work: Callable[[], Awaitable[Output]], cost: wire.Usage | None, versions: wire.Versions | None
    ) -> bytes:
        """Runs a user's work that is no tool's. `label` tells it from all other such work of the order."""
        fingerprint = fingerprint_of("", label)

        async def make(meter: Meter | None) -> bytes:
            trace = empty_trace()
            output = self._redact((await self.activities.enclose(label, meter, trace, work)).read())
            if any(trace.values()):
                await self._record_trace(fingerprint, output, trace)
            return output

        async def run() -> bytes:
            if found := self._journal.take(fingerprint):
                return self._replay_citing(*found)
            self.allowance.check_spending()
            return await self._perform(wire.Journal(versions=versions), fingerprint, cost, make, True)

        return await self.activities.track(run)

    async def read(self, call: ToolCall) -> bytes:
        # What was read inside journaled work that a replay skips must not pass for a later reading.
        label = self.activities.label
        fingerprint = fingerprint_of(f"{call.tool} in {label}" if label else call.tool, json.loads(call.input))

        async def make(meter: Meter | None) -> bytes:
            evidence: list[Any] = []
            output = self._redact((await call.run(Try(call.input, evidence.append, meter=meter))).read())
            call.check(output)
            await self._record_evidence(fingerprint, output, evidence)
            return output

        async def run() -> bytes:
            if found := self._journal.take(fingerprint):
                self.allowance.replayed()
                return self._replay_citing(*found)
            self.allowance.check_spending()
            if not self.allowance.admit_read():
                raise refusal_error(wire.REFUSAL_KIND_BUDGET_EXHAUSTED, call.tool)
            return await self._perform(wire.Journal(tool=call.tool), fingerprint, call.cost, make, True)

        return await self.activities.track(run)

    async def effect(self, call: ToolCall) -> bytes:
        """Equal calls take turns, so that each has an occurrence, and with it a key, of its own."""
        fingerprint = fingerprint_of(call.tool, json.loads(call.input))

        async def run() -> bytes:
            async with self._turns[fingerprint]:
                while f"{self._occurrences[fingerprint]} {fingerprint}" in self._journal.enclosed_effects:
                    self._occurrences[fingerprint] += 1
                occurrence = self._occurrences[fingerprint]
                output = await self._pass_gate(call, fingerprint, occurrence)
                self._occurrences[fingerprint] += 1
            self.leave({"effects": [f"{occurrence} {fingerprint}"]})
            call.check(output)
            return output

        return await self.activities.track(run, is_effect=True)

    async def forbid(self, label: str, tool: str) -> None:
        """Logs that a tool was wanted which the order does not allow, once however often the work is replayed."""
        fingerprint = fingerprint_of("", label)

        async def run() -> None:
            if not self._journal.take(fingerprint):
                await self._record(wire.Journal(refused=True), fingerprint, payload(tool, "the name of a tool"))

        await self.activities.track(run)

    async def outcome(self, label: str, what: str, subject: wire.Await) -> Any:
        """Starts a question or a child. Its outcome comes from the journal, so only a later attempt gets it."""
        fingerprint = fingerprint_of("", label)

        async def run() -> Any:
            if found := self._journal.take(fingerprint):
                self.cited.hold(found[1].citations)
                return json.loads(found[1].output)
            subject.MergeFrom(wire.Await(call=next(self._numbers), fingerprint=fingerprint, citations=self.cited.all))
            request = wire.WorkerRequest()
            getattr(request, "await").CopyFrom(subject)
            reply = await self._attempt.send(request)
            raise MustAwait if refusal_of(reply) is None else refused(self._attempt, reply, what, self.cited)

        return await self.activities.track(run)

    async def _perform(
        self,
        journal: wire.Journal,
        fingerprint: str,
        cost: wire.Usage | None,
        make: Callable[[Meter | None], Awaitable[bytes]],
        cites: bool,
    ) -> bytes:
        """Makes a call that is no effect, with its cost reserved first, and journals how it went."""
        # A replay skips the entries inside this work, so its own says again what they cite.
        since = self.cited.journaled if cites else None
        meter = None
        if cost is not None:
            journal.call = next(self._numbers)
            reply = await self._insist(wire.WorkerRequest(reserve=wire.Reserve(call=journal.call, cost=cost)), cost)
            if refusal_of(reply) is not None:
                raise refused(self._attempt, reply, journal.tool or "the work", self.cited)
            meter = Meter(self.allowance)
        begun = False
        try:
            await self._attempt.confirm()
            begun = True
            output = await make(meter)
        except (Exception, AttemptOver) as error:
            if meter:
                is_free = not begun or _did_not_happen(error)
                journal.MergeFrom(wire.Journal(cost=meter.close() or (wire.Usage() if is_free else None)))
            if meter or (journal.tool and begun):
                await self._write(journal)
            raise
        journal.MergeFrom(wire.Journal(cost=meter.close() if meter else None))
        await self._record(journal, fingerprint, output, since)
        return output

    async def _pass_gate(self, call: ToolCall, fingerprint: str, occurrence: int) -> bytes:
        attempt = self._attempt
        attempt.check()
        number = next(self._numbers)
        gate = wire.Gate(call=number, tool=call.tool, input=call.input, occurrence=occurrence, citations=self.cited.all)
        reply = await self._insist(wire.WorkerRequest(gate=gate), call.cost)
        key = reply.grant.idempotency_key or reply.refusal.idempotency_key
        meter = None if call.cost is None else Meter(self.allowance)

        async def settle(outcome: int, output: bytes | None = None) -> None:
            entry = None if output is None else wire.JournalEntry(fingerprint=fingerprint, output=output)
            cost = meter.close() if meter else None
            await self._write(
                wire.Journal(call=number, tool=call.tool, idempotency_key=key, outcome=outcome, entry=entry, cost=cost)
            )

        if reply.grant.HasField("recorded_output"):
            self.allowance.replayed()
            return self._replay(fingerprint, reply.grant.recorded_output)
        if reply.HasField("grant"):
            # A grant that waited out a pause may have been given up for lost, and someone may be settling it.
            try:
                await attempt.confirm()
            except (PremiseError, AttemptOver):
                attempt.end(Ending("replaced", "its claim is in doubt"))
        if not reply.HasField("grant") or attempt.over:
            if key:
                await settle(wire.EFFECT_OUTCOME_NOT_HAPPENED)
            is_held = refusal_of(reply) in (wire.REFUSAL_KIND_BUSY, wire.REFUSAL_KIND_NEEDS_APPROVAL)
            raise MustAwait if is_held else refused(attempt, reply, call.tool, self.cited)

        uncount = self.allowance.granted(key)
        evidence: list[Any] = []
        changes, journaled = len(self.cited.changes), self.cited.journaled
        try:
            result = await self._count_try(call, Try(reply.grant.input or call.input, evidence.append, key, meter))
        except (Exception, AttemptOver) as error:
            if _did_not_happen(error):
                uncount()
                await settle(wire.EFFECT_OUTCOME_NOT_HAPPENED)
            elif meter:
                await settle(wire.EFFECT_OUTCOME_UNSPECIFIED)
            raise
        output = None
        try:
            output = self._redact(result.read())
            await self._record_evidence(fingerprint, output, evidence)
            # An effect has no entry of its own to say what its tool has read.
            if len(self.cited.changes) > changes:
                await self._record(wire.Journal(), fingerprint_of("", "cited"), b"null", journaled)
            return output
        finally:
            # It has happened, even if its output cannot be kept.
            await settle(wire.EFFECT_OUTCOME_HAPPENED, output)

    async def _count_try(self, call: ToolCall, one: Try) -> Output:
        self._tries_under_way += 1
        try:
            return await call.run(one)
        finally:
            self._tries_under_way -= 1
            self._tried_at = time.monotonic()

    async def _insist(self, request: wire.WorkerRequest, cost: wire.Usage | None) -> wire.WorkerReply:
        """Repeats a request while the manager says that what stands in its way will soon be gone."""
        started_at = time.monotonic()
        tries = 0
        while True:
            reply = await self._attempt.send(request)
            now = time.monotonic()
            if refusal_of(reply) == wire.REFUSAL_KIND_ASK_AGAIN:
                if cost is not None and self.activities.meter and now - started_at >= _NESTED_PATIENCE_SECONDS:
                    raise budget_exhausted("too little is left for a call besides what the work around it has reserved")
            else:
                idle = 0 if self._tries_under_way else now - max(started_at, self._tried_at)
                if refusal_of(reply) != wire.REFUSAL_KIND_BUSY or idle >= _BUSY_PATIENCE_SECONDS:
                    return reply
            tries += 1
            await self._attempt.pause(backoff(tries, 0.01, 0.25))
            if self._attempt.over or self.activities.closed:
                return reply

    def _replay_citing(self, place: int, entry: wire.JournalEntry) -> bytes:
        self._replay(entry.fingerprint, entry.output)
        self.cited.restore(place)
        return entry.output

    def _replay(self, fingerprint: str, output: bytes) -> bytes:
        trace = self._journal.take_trace(fingerprint, output)
        uncited = trace.pop("uncited", [])
        self.leave(trace)
        self.cited.drop_keys(uncited)
        return output

    async def _record_evidence(self, fingerprint: str, output: bytes, evidence: list[Any]) -> None:
        if evidence:
            await self._record_trace(fingerprint, output, {"evidence": evidence})
            self.leave({"evidence": evidence})

    async def _record_trace(self, fingerprint: str, output: bytes, trace: Trace) -> None:
        await self._record(wire.Journal(), trace_fingerprint(fingerprint, output), payload(trace, "the evidence"))

    async def _record(self, journal: wire.Journal, fingerprint: str, output: bytes, since: int | None = None) -> None:
        """With `since`, the entry has the changes to what is cited after that many."""
        count = len(self.cited.changes)
        journal.entry.fingerprint, journal.entry.output = fingerprint, output
        if since is not None:
            self.cited.write_changes(since, journal.entry)
        reply = await self._write(journal)
        if refusal_of(reply) is not None:
            raise refused(self._attempt, reply, journal.tool, self.cited)
        if since is not None:
            self.cited.mark_journaled(count, journal.entry.citations)

    async def _write(self, journal: wire.Journal) -> wire.WorkerReply:
        journal.MergeFrom(wire.Journal(call=journal.call or next(self._numbers), usage=self.allowance.take_usage()))
        return await self._attempt.send(wire.WorkerRequest(journal=journal))
