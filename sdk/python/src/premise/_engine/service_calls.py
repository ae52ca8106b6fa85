"""The calls that one attempt makes to one scope of memory, or to one workspace of beliefs."""

from __future__ import annotations

import base64
import hashlib
import time
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from .._channel import Request, Response
from .._generated import methods, wire
from .._generated.methods import Method
from .._loop import backoff
from ..errors import PremiseError
from .journal import digest

if TYPE_CHECKING:
    from .execution import Execution

# Long enough for a partition to change owner.
_PATIENCE_SECONDS = 10
_MEMORY_WRITES = ("Remember", "ReviseMemory")
_BELIEF_WRITES = ("PutHypotheses", "ReportEvidence", "NextExperiment", "RenewLease", "ReleaseLease", "StartSearch")
_STANDING = (wire.MEMORY_STATUS_CURRENT, wire.MEMORY_STATUS_CANDIDATE)
_CONCLUSIONS = (
    wire.BELIEF_STATUS_VERIFIED,
    wire.BELIEF_STATUS_INVALIDATED,
    wire.BELIEF_STATUS_PRUNED,
    wire.BELIEF_STATUS_EXHAUSTED,
)

# Makes a write safe to repeat in a later attempt, from a name for its content and, for an agent, one for its place.
Identify = Callable[[Any, str, str], None]


def _hash(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()


def _identify_memory(request: Any, content: str, place: str) -> None:
    request.key = content


def _identify_belief(request: Any, content: str, place: str) -> None:
    for index, draft in enumerate(getattr(request, "evidence", ())):
        if not draft.id and not draft.lease:
            draft.id = _hash(f"{place or content} {index}")[:16]
    # A tool may ask for the next experiment again and again, and its calls cannot be told apart between attempts.
    if place and hasattr(request, "key"):
        request.key = place


def _conclusions_in(request: Any, response: Any) -> list[Any]:
    """Those that an answer gives of the present."""
    if isinstance(response, wire.GetHypothesisResponse):
        read: list[Any] = [response.hypothesis]
    elif isinstance(response, wire.ListHypothesesResponse):
        read = list(response.hypotheses)
    elif isinstance(response, wire.ExplainHypothesisResponse):
        read = [ground.hypothesis for ground in response.grounds[:1]]
    else:
        return []
    is_past = request.at.known_at_ms or request.at.valid_at_ms
    return [] if is_past else [each for each in read if each.status in _CONCLUSIONS]


class ServiceCalls:
    def __init__(self, execution: Execution, owner: str, *, cites: bool, is_agent: bool) -> None:
        self._execution = execution
        self._cited = execution.calls.cited
        self._owner = owner
        self._cites = cites
        self._is_agent = is_agent

    async def memory(self, method: Method[Request, Response], request: Request, /) -> Response:
        response = await self._call(method, request, _identify_memory if method.name in _MEMORY_WRITES else None)
        if method.path == methods.REVISE_MEMORY.path:
            revision: Any = request
            receipt: Any = response
            if revision.revision == wire.REVISION_PROMOTE:
                # It knows of what it has replaced itself.
                replaced = [each for each in receipt.receipt.changes if each.status not in _STANDING]
                self._cited.drop(self._citation(wire.CITATION_KIND_MEMORY, each.id, each.version) for each in replaced)
        return response

    async def beliefs(self, method: Method[Request, Response], request: Request, /) -> Response:
        response = await self._call(method, request, _identify_belief if method.name in _BELIEF_WRITES else None)
        kind = wire.CITATION_KIND_BELIEF
        if self._cites:
            self._cited.hold(self._citation(kind, each.id, each.version) for each in _conclusions_in(request, response))
        # It knows of what it has changed itself.
        changed = getattr(response, "changes", wire.BeliefChanges()).first
        self._cited.drop(self._citation(kind, each.id, each.version - 1) for each in changed if each.version > 1)
        return response

    def _citation(self, kind: int, id: str, version: int) -> wire.Citation:
        return wire.Citation(kind=kind, owner=self._owner, id=id, version=version)

    async def _call(self, method: Method[Request, Response], request: Request, identify: Identify | None) -> Response:
        execution = self._execution
        track = execution.calls.activities.track
        execution.credentials.redact_message(request, names=True)
        if not identify:
            return method.response.FromString(await track(lambda: self._send(method, request, writes=False)))

        keyless = method.request.FromString(request.SerializeToString())
        if hasattr(keyless, "key"):
            keyless.ClearField("key")
        content = digest(keyless.SerializeToString(deterministic=True))
        order = f"{execution.attempt.offer.run_id} {execution.attempt.offer.order}"
        # In a replay, an agent would write on the strength of a reading that is long past, so its writes are journaled.
        label = execution.label(f"{method.name} {content}") if self._is_agent else ""
        identify(request, _hash(f"{order} {content}"), label and _hash(f"{order} {label}"))
        if not label:
            return method.response.FromString(await track(lambda: self._send(method, request, writes=True)))

        async def write() -> str:
            return base64.b64encode(await self._send(method, request, writes=True)).decode()

        return method.response.FromString(base64.b64decode(await execution.calls.note(label, write)))

    async def _send(self, method: Method[Request, Response], request: Request, *, writes: bool) -> bytes:
        attempt = self._execution.attempt
        call = wire.AgentServiceCall(
            holder=attempt.holder,
            name=self._execution.definition.name,
            method=method.path.removeprefix("/"),
            request=request.SerializeToString(),
        )
        give_up_at = time.monotonic() + _PATIENCE_SECONDS
        failures = 0
        while True:
            if writes:
                # Word of a cancellation may be late or lost, so each try of a write asks.
                await attempt.ask()
            attempt.check()
            try:
                return await attempt.link.service(attempt.offer, call)
            except PremiseError as error:
                attempt.check()
                if not error.retryable or time.monotonic() >= give_up_at:
                    raise
            failures += 1
            await attempt.pause(backoff(failures, 0.01, 0.5))
