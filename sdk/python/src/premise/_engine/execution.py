"""Runs a user's definition for one work order."""

from __future__ import annotations

import asyncio
import itertools
import json
import logging
import math
import traceback
from collections import Counter
from collections.abc import Awaitable, Callable
from typing import Any

from .._async.context import AsyncAgentContext, AsyncContext
from .._convert import from_text, to_text
from .._generated import limits, wire
from .._json import canonical, check_size, payload, plain
from .._loop import now_ms
from .._runs import Plan
from .._schemas import Mismatch
from .._signature import Signature
from .._sync.context import AgentContext, Context
from ..definitions import Definition, Found, Named, Tool, name_of
from ..errors import AttemptOver, PremiseError, WorkError
from .attempt import Attempt, Ending, failure, truncate
from .calls import Calls, ToolCall, Try
from .catalog import Catalog
from .credentials import Credentials
from .passage import Passage
from .refusals import refusal_error
from .requests import value_of
from .service_calls import ServiceCalls
from .user_code import Output, in_loop, in_thread

logger = logging.getLogger("premise")

# A sleep this short keeps its slot. It also bounds how often a worker whose clock is behind suspends again.
_LOCAL_SLEEP_MS = 1_000


def _unsuited(definition: Definition, error: Mismatch) -> WorkError:
    return WorkError(f"the input does not suit {definition.name}: {error}", retry=False, happened=False)


def _check_input(definition: Definition, data: bytes) -> None:
    try:
        definition.signature.input.read(data)
    except Mismatch as error:
        raise _unsuited(definition, error) from None


def _finding(result: object) -> bytes:
    if result is not None and not isinstance(result, Found):
        raise WorkError("a reconciler returns Found(output) or None", retry=False)
    return payload({"found": True, "output": result.output} if result else {"found": False}, "the finding")


def _plan(result: object) -> bytes:
    data = result.encode() if isinstance(result, str) else payload(result, "the plan")
    check_size("the plan", len(data), limits.JSON_PLAN_BYTES)
    return data


class Execution:
    def __init__(
        self,
        attempt: Attempt,
        assignment: wire.Assignment,
        definition: Definition,
        catalog: Catalog,
        credentials: Credentials,
        user_loop: asyncio.AbstractEventLoop,
    ) -> None:
        self.attempt = attempt
        self.order = assignment.order
        self.definition = definition
        self.catalog = catalog
        self.credentials = credentials
        self.calls = Calls(attempt, assignment, credentials.redact)
        self.versions: wire.Versions | None = None
        self._user_loop = user_loop
        self._passages = itertools.count(1)
        self._labels: Counter[str] = Counter()

    async def run(self) -> None:
        """Ends the attempt. An effect that is under way gets to finish first, so that its outcome is known."""
        try:
            await self.attempt.confirm()
            try:
                artifact = await self._invoke()
            finally:
                await self.calls.activities.close()
            evidence, proposal = self.calls.trace["evidence"], self.calls.trace["proposal"]
            report = wire.Report(
                terminal_reason=wire.TERMINAL_REASON_COMPLETED,
                artifact=artifact,
                evidence=payload(evidence, "the evidence") if evidence else None,
                proposal=payload(proposal, "the proposal") if proposal else None,
            )
            self.attempt.end(Ending("completed", "it is done", report))
        except (Exception, AttemptOver) as error:
            if not self.attempt.over and not isinstance(error, WorkError | PremiseError):
                trace = self.credentials.redact_text("".join(traceback.format_exception(error)))
                logger.warning("%s failed in the run %s\n%s", self.definition.name, self.attempt.offer.run_id, trace)
            self.attempt.end(failure(self.credentials.redact_error(error)))

    async def _invoke(self) -> bytes:
        definition, order = self.definition, self.order
        lone = Try(order.input, lambda item: self.calls.leave({"evidence": [item]}), order.reconcile_key)
        if isinstance(definition, Tool):
            if order.reconcile_key:
                if not definition.reconcile:
                    raise WorkError(f"this worker's {definition.name} has no reconciler")
                return bytes(await self._run(definition, definition.reconcile, lone, _finding))
            if definition.contract.effect or definition.contract.HasField("cost"):
                _check_input(definition, order.input)
                # The manager checks this output, as it does every result.
                return await self._run_tool(definition, order.input, lambda _: None)
        finish = _plan if definition.kind == "planner" else lambda result: payload(result, "the result")
        return bytes(await self._run(definition, definition.signature, lone, finish))

    async def _run(self, definition: Definition, signature: Signature, one: Try, finish: Callable[[Any], Any]) -> Any:
        kinds = (AsyncContext, Context) if definition.kind == "tool" else (AsyncAgentContext, AgentContext)
        context = kinds[not signature.is_async](self, definition, one)

        def work() -> Any:
            try:
                call = signature.bind(one.input, context)
            except Mismatch as error:
                raise _unsuited(definition, error) from None
            return call()

        if not signature.is_async:
            return await in_thread(work, finish)
        # To cancel an effect would be to lose its outcome.
        is_effect = definition.contract.effect and signature is definition.signature
        return await in_loop(self._user_loop, work, finish, None if is_effect else self.attempt)

    async def _run_tool(self, tool: Definition, input: bytes, check: Callable[[bytes], None]) -> bytes:
        async def run(one: Try) -> Output:
            what = f"the output of {tool.name}"
            try:
                output: Output = await self._run(tool, tool.signature, one, lambda result: Output(result, what))
                return output
            except Exception as error:
                redacted = self.credentials.redact_error(error)
                if redacted is error:
                    raise
            raise redacted

        call = ToolCall(tool.name, input, tool.contract.cost if tool.contract.HasField("cost") else None, run, check)
        return await (self.calls.effect(call) if tool.contract.effect else self.calls.read(call))

    async def call(self, wanted: Named, input: bytes) -> bytes | None:
        """None for an effect that is only proposed."""
        name = name_of(wanted)
        if name not in self.order.allowed_tools:
            await self.calls.forbid(self.label("forbidden call"), name)
            raise refusal_error(wire.REFUSAL_KIND_TOOL_NOT_ALLOWED, name)
        tool = self.catalog.find(wanted)
        if not isinstance(tool, Tool):
            raise WorkError(f"this worker has no tool named {name}")
        _check_input(tool, input)
        if self.order.isolated and tool.contract.effect:
            self.calls.leave({"proposal": [{"tool": name, "input": json.loads(input)}]})
            return None

        def check(output: bytes) -> None:
            try:
                tool.output.check(json.loads(output))
            except Mismatch as error:
                message = f"the output of {name} does not meet its schema: {error}"
                raise WorkError(message, code="output_invalid") from None

        return await self._run_tool(tool, input, check)

    async def journal(
        self, name: str, work: Callable[[], Awaitable[Output]], cost: wire.Usage | None, versions: wire.Versions | None
    ) -> bytes:
        return await self.calls.once(self.label(f"journal {name}"), work, cost, versions)

    async def sleep(self, duration_ms: int) -> None:
        attempt, activities = self.attempt, self.calls.activities
        resumed = True

        async def wake_at() -> int:
            nonlocal resumed
            resumed = False
            return math.ceil(now_ms() + duration_ms)

        resume_at_ms = int(await self.calls.note(self.label("sleep"), wake_at))
        if activities.label:
            # To suspend inside journaled work would be to do that work again.
            await attempt.pause((resume_at_ms - now_ms()) / 1000)
        left_ms = resume_at_ms - now_ms()
        if left_ms > 0 and (resumed or left_ms <= _LOCAL_SLEEP_MS):
            await activities.track(lambda: attempt.pause(min(left_ms, _LOCAL_SLEEP_MS) / 1000))
        if left_ms > _LOCAL_SLEEP_MS:
            await activities.wait(resume_at_ms)
        attempt.check()

    async def ask(self, question: wire.Question) -> bytes:
        asked = canonical([from_text(question.text), json.loads(question.input or "null")], sort=False)
        outcome = await self.calls.outcome(self.label(f"ask {asked}"), "the question", wire.Await(question=question))
        return value_of(outcome, "the question")

    async def delegate(self, delegation: wire.Delegation, plan: Plan | None) -> bytes:
        what = f"the child {delegation.agent or 'plan'}"
        label = self.label(f"{what} {canonical([plain(plan), json.loads(delegation.input or 'null')], sort=False)}")
        return value_of(await self.calls.outcome(label, what, wire.Await(delegation=delegation)), what)

    async def pass_on(self, to: str, input: bytes, note: str) -> AttemptOver:
        """The first to get here decides who has the order next. Without `to`, a person does."""
        if to and to not in self.order.handoffs:
            allowed = " or ".join(self.order.handoffs) or "nobody"
            raise WorkError(f"the work order may be handed to {allowed}, and not to {to}", retry=False)
        report = wire.Report(
            terminal_reason=wire.TERMINAL_REASON_HANDED_OFF if to else wire.TERMINAL_REASON_ESCALATED,
            handoff_to=to,
            artifact=input,
            note=to_text(truncate(self.credentials.redact_text(note))),
        )
        await self.calls.activities.close()
        self.attempt.end(Ending("passed", "it has been handed on", report))
        return self.attempt.over_error()

    def label(self, given: str) -> str:
        """Counts each use of a name, in the order in which they begin. A replay skips what is inside journaled work."""
        outer = self.calls.activities.label
        name = f"{given} in {outer}" if outer else given
        self._labels[name] += 1
        return f"{self._labels[name]} {name}"

    def passage(self) -> Passage:
        return Passage(self.attempt, next(self._passages), self.credentials)

    def services(self, definition: Definition, owner: str, cites: bool) -> ServiceCalls:
        return ServiceCalls(self, owner, cites=cites, is_agent=definition.kind != "tool")

    def add_usage(self, one: Try, usage: wire.Usage) -> None:
        (one.meter or self.calls.activities.meter or self.calls.allowance).add_usage(usage)

    def set_versions(self, versions: wire.Versions) -> None:
        self.versions = self.versions or wire.Versions()
        self.versions.MergeFrom(versions)
