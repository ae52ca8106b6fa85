"""The part of a context that is the same for `def` and `async def`."""

from __future__ import annotations

import json
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from . import types
from ._convert import build, from_text, view
from ._engine.cited import checked_citation
from ._generated import wire
from ._json import plain
from ._loop import network_loop
from .errors import WorkError

if TYPE_CHECKING:
    from ._engine.calls import Try
    from ._engine.execution import Execution
    from .definitions import Definition, Named


@dataclass(frozen=True)
class PastEffect:
    step_id: str
    tool: str
    input: Any
    output: Any
    compensable: bool
    """It is undone unless its step carries over."""


@dataclass(frozen=True)
class Repair:
    """What a planner is told when a plan has been superseded."""

    version: int
    plan: str
    reason: types.Reason
    observation: Any
    """The output of the step that `reason` names."""
    outputs: dict[str, Any]
    """Those of the steps that have succeeded. Keep such a step unchanged and it carries over."""
    effects: list[PastEffect]


def _repair_of(data: bytes) -> Repair:
    told = json.loads(data)
    reason = told["reason"]
    return Repair(
        version=told["version"],
        plan=told["plan"],
        reason=types.Reason(
            kind=reason["kind"],
            message=reason["message"],
            step_id=reason.get("stepId") or "",
            assumption=reason.get("assumption") or "",
        ),
        observation=told.get("observation"),
        outputs=told["outputs"],
        effects=[
            PastEffect(each["stepId"], each["tool"], each.get("input"), each.get("output"), each["compensable"])
            for each in told["effects"]
        ],
    )


class BaseContext:
    """What every tool, specialist and planner is told about its work. Any thread may use it."""

    def __init__(self, execution: Execution, definition: Definition, one: Try) -> None:
        self._execution = execution
        self._definition = definition
        self._try = one
        self._post = network_loop().call_soon_threadsafe
        offer, order = execution.attempt.offer, execution.order
        self.tenant: str = offer.tenant
        self.run_id: str = offer.run_id
        self.step_id: str = order.parent.step_id
        self.attempt: int = offer.attempt
        """Counts from 1."""
        self.subject: str = order.subject
        """Whose data the run is about, or empty."""
        self.traceparent: str = order.parent.traceparent
        self.idempotency_key: str = one.idempotency_key
        """For an effect: the same for every try of this call. Otherwise empty."""
        self.sent_back: str | None = from_text(order.sent_back) if order.HasField("sent_back") else None
        """Why the last result was sent back."""

    @property
    def files(self) -> dict[str, bytes]:
        """The files that the work order names, and no others."""
        return {file.name: file.data for file in self._execution.order.files}

    @property
    def cancelled(self) -> bool:
        """The attempt is over: timed out, replaced, withdrawn, or handed back by a worker that stops."""
        return self._execution.attempt.over

    def add_evidence(
        self, source: str, *, line: int | None = None, quote: str | None = None, data: object = None
    ) -> None:
        """Adds something in support of the result. Conditions read the list as `evidence`."""
        given = {"source": source, "line": line, "quote": quote, "data": data}
        item = plain({key: value for key, value in given.items() if value is not None}, "the evidence")
        self._post(self._try.add_evidence, item)

    def add_usage(self, *, tokens: int = 0, usd: float = 0) -> None:
        """Adds to what this work has cost. Inside a call with a `cost`, it replaces that estimate."""
        self._post(self._execution.add_usage, self._try, build(wire.Usage, tokens=tokens, usd=usd))

    def set_versions(self, *, prompt: str = "", model: str = "", compiler: str = "") -> None:
        """Records which prompt, model or context compiler shaped the result."""
        self._post(self._execution.set_versions, build(wire.Versions, prompt=prompt, model=model, compiler=compiler))

    def credential(self, name: str) -> str:
        """A secret from this worker's config, if the definition lists it. It is struck from all that is sent."""
        if name not in self._definition.credentials:
            message = f"{self._definition.name} does not list {name} among its credentials"
            raise WorkError(message, retry=False, happened=False)
        return self._execution.credentials.get(name)

    def cite(self, *citations: types.Citation) -> None:
        """Its later effects, its children and its result rest on these. If one is withdrawn, the gate refuses."""
        checked = [checked_citation(citation) for citation in citations]
        for citation in checked:
            if citation.kind != wire.CITATION_KIND_SOURCE and not citation.version:
                raise WorkError(f"to cite {citation.owner}/{citation.id}, give the version that was read", retry=False)
        self._post(self._execution.calls.cited.hold, checked)

    def uncite(self, *citations: types.Citation) -> None:
        """What it does from now on no longer rests on these. One without a version stands for all its versions."""
        self._post(self._execution.calls.cited.drop, [checked_citation(citation) for citation in citations])

    def _cite_records(self, records: list[types.Memory]) -> None:
        # A raw reading is no record, and nothing withdraws it.
        standing = [each for each in records if each.status in ("current", "candidate") and each.origin != "reading"]
        self.cite(
            *(types.Citation(kind="memory", owner=each.scope, id=each.id, version=each.version) for each in standing)
        )


class BaseAgentContext(BaseContext):
    """The rest of a specialist's or a planner's work order."""

    def __init__(self, execution: Execution, definition: Definition, one: Try) -> None:
        super().__init__(execution, definition, one)
        order = execution.order
        self.objective: str = from_text(order.objective)
        self.allowed_tools: list[str] = list(order.allowed_tools)
        self.budget: types.Budget = view(types.Budget, order.budget)
        """Its `steps` counts tool calls."""
        self.output_schema: dict[str, Any] | None = json.loads(order.artifact_schema or "null")
        """What the step asks of the result, besides the specialist's own schema."""
        self.complete_when: list[str] = list(order.completion_conditions)
        self.handoffs: list[str] = list(order.handoffs)
        self.delegates: list[str] = list(order.delegates)
        self.receipt = view(types.HandoffReceipt, order.receipt) if order.HasField("receipt") else None
        """Set when another specialist has handed this order over."""
        self.isolated: bool = order.isolated
        """Its calls of effects are only proposed, and give None."""
        self.repair: Repair | None = _repair_of(order.repair) if order.repair else None
        """For a planner: what brought the last plan down."""

    def describe(self, named: Named) -> Definition | None:
        """A tool or an agent that the work order names, if this worker has it. A planner may ask of any."""
        found = self._execution.catalog.find(named)
        is_named = found and found.name in (*self.allowed_tools, *self.handoffs, *self.delegates)
        return found if is_named or self._definition.kind == "planner" else None
