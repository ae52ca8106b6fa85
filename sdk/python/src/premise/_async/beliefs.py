"""Graphs of hypotheses. A workspace is made by its first write, which is stored whole or not at all."""

from __future__ import annotations

import builtins
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from typing import Any, Literal

from typing_extensions import Unpack

from .. import types
from .._channel import Call, Request, Response
from .._convert import Duration, build, view, views
from .._drafts import EvidenceOptions, HypothesisOptions, PastOptions, TakerOptions, each
from .._generated import limits, methods, wire
from .._generated.methods import Method
from .._json import dumps
from .._loop import async_on_loop, async_user_loop
from .._runs import new_key, pages
from .._search import Probe, Search
from ..errors import invalid


class AsyncAgentBeliefs:
    """One workspace, as a tool or an agent has it. It reports under its own name, whatever reporter it gives."""

    def __init__(self, call: Call, name: str) -> None:
        self.name = name
        self._call = call

    async def add(self, id: str, **options: Unpack[HypothesisOptions]) -> types.Added:
        """Adds a hypothesis, or changes one: its edges are added, and what is left out stays as it is."""
        return await self.add_all([{"id": id, **options}])

    async def add_all(
        self,
        drafts: Iterable[types.HypothesisDraft | Mapping[str, Any]],
        *,
        groups: Sequence[types.GroupDraft] = (),
    ) -> types.Added:
        """In any order. A cycle is refused with its path."""
        hypotheses = each("hypothesis", drafts, lambda draft: build(wire.HypothesisDraft, draft))
        return view(types.Added, await self._send(methods.PUT_HYPOTHESES, hypotheses=hypotheses, groups=groups))

    async def report(self, hypothesis: str, score: float, **options: Unpack[EvidenceOptions]) -> types.Reported:
        """Records a result. One with an `id` or a `lease` counts once, however often it comes."""
        return await self.report_all([{"hypothesis": hypothesis, "score": score, **options}])

    async def report_all(
        self,
        results: Iterable[types.EvidenceDraft | Mapping[str, Any]],
        *,
        next: TakerOptions | None = None,
        key: str | None = None,
    ) -> types.Reported:
        """With `next`, it also leases the next experiment."""
        evidence = each("result", results, _evidence)
        response = await self._send(methods.REPORT_EVIDENCE, evidence=evidence, next=next, key=key or new_key())
        return view(types.Reported, response)

    async def next(self, *, key: str | None = None, **taker: Unpack[TakerOptions]) -> types.NextTarget:
        """Leases an experiment, or says why there is none."""
        response = await self._send(methods.NEXT_EXPERIMENT, taker=taker, key=key or new_key())
        return view(types.NextTarget, response.next)

    async def renew(self, experiment: types.Experiment) -> types.Renewal:
        """Its `moot` says that the result is no longer wanted."""
        response = await self._send(methods.RENEW_LEASE, lease=experiment.lease, reporter=experiment.reporter)
        return view(types.Renewal, response)

    async def release(self, experiment: types.Experiment, *, fault: bool = False) -> None:
        """Gives an experiment back. After its third `fault` it is not handed out again."""
        await self._send(methods.RELEASE_LEASE, lease=experiment.lease, reporter=experiment.reporter, fault=fault)

    async def start_search(self, file: str | bytes | Mapping[str, Any], *, seed: int | None = None) -> bool:
        """Starts a search in an empty workspace, or joins the one that it has, and then returns True."""
        text = dumps(file) if isinstance(file, Mapping) else file
        return (await self._send(methods.START_SEARCH, file=text, seed=seed)).resumed

    async def get(self, id: str, **at: Unpack[PastOptions]) -> types.TestedHypothesis:
        """With its latest 100 results."""
        return view(types.TestedHypothesis, await self._send(methods.GET_HYPOTHESIS, id=id, at=at))

    async def list(
        self, *, statuses: Sequence[types.BeliefStatus] = (), limit: int | None = None, **at: Unpack[PastOptions]
    ) -> builtins.list[types.Hypothesis]:
        """In the order in which they were added."""
        request = build(wire.ListHypothesesRequest, workspace=self.name, statuses=statuses, at=at)
        found = await async_on_loop(pages(self._call, methods.LIST_HYPOTHESES, request, "hypotheses", limit))
        return views(types.Hypothesis, found)

    async def describe(self, **at: Unpack[PastOptions]) -> types.WorkspaceSummary:
        return view(types.WorkspaceSummary, await self._send(methods.GET_WORKSPACE, at=at))

    async def frontier(
        self, *, limit: int = 100, taker: TakerOptions | None = None, **at: Unpack[PastOptions]
    ) -> types.Frontier:
        """What may go next, each with its chance. It leases nothing."""
        return view(types.Frontier, await self._send(methods.GET_FRONTIER, limit=limit, taker=taker or {}, at=at))

    async def explain(self, id: str, **at: Unpack[PastOptions]) -> types.Explanation:
        """Why a hypothesis has its status, and what would change it."""
        return view(types.Explanation, await self._send(methods.EXPLAIN_HYPOTHESIS, id=id, at=at))

    async def narrative(self, *, limit: int = 100, known_at: datetime | None = None) -> types.Narrative:
        """What was learned, in order: the latest `limit` entries."""
        return view(types.Narrative, await self._send(methods.GET_NARRATIVE, limit=limit, known_at=known_at))

    async def _send(self, method: Method[Request, Response], **fields: object) -> Response:
        return await async_on_loop(self._call(method, build(method.request, fields, workspace=self.name)))


def _evidence(draft: types.EvidenceDraft | Mapping[str, Any]) -> wire.EvidenceDraft:
    # The wire would take a missing score for 0, which refutes.
    if isinstance(draft, Mapping) and draft.get("score") is None:
        raise invalid("the score must be a number")
    return build(wire.EvidenceDraft, draft)


class AsyncWorkspace(AsyncAgentBeliefs):
    """One workspace, with all that its owner may do."""

    async def search(
        self,
        file: str | bytes | Mapping[str, Any],
        probe: Probe,
        *,
        seed: int | None = None,
        reporter: str = "",
        parallel: int = 1,
        lease: Duration = 15,
    ) -> types.NextTarget:
        """Starts or joins a search, and calls `probe(assignment, depth)` for each score until the search ends.

        If the probe raises, that is a fault and not evidence. The answer's `search` has what was found.
        """
        taker = build(wire.ExperimentTaker, reporter=reporter, ttl=lease)
        if not isinstance(parallel, int) or not 1 <= parallel <= limits.LEASES or not taker.ttl_ms:
            raise invalid(f"parallel is a whole number from 1 to {limits.LEASES}, and lease is above 0")
        await self.start_search(file, seed=seed)
        search = Search(self._call, self.name, taker, probe, async_user_loop())
        return view(types.NextTarget, await async_on_loop(search.run(parallel)))

    async def configure(
        self,
        *,
        policy: types.DispatchPolicy | None = None,
        quorum: int | None = None,
        environments: Sequence[types.EnvironmentDraft] = (),
        clear_faults: bool = False,
    ) -> types.BeliefChanges:
        """What is left out stays as it is."""
        settings = {"policy": policy, "quorum": quorum, "environments": environments, "clear_faults": clear_faults}
        return view(types.BeliefChanges, (await self._send(methods.CONFIGURE_WORKSPACE, **settings)).changes)

    async def retract(
        self,
        *,
        ids: Sequence[str] = (),
        reporter: str = "",
        citing: Sequence[types.Citation] = (),
        key: str | None = None,
    ) -> types.Retracted:
        """Leaves the statuses that there would have been without the evidence that any of these names."""
        named = {"ids": ids, "reporter": reporter, "withdrawn": citing}
        return view(types.Retracted, await self._send(methods.RETRACT_EVIDENCE, **named, key=key or new_key()))

    async def activity(self, *, limit: int = 100) -> builtins.list[types.ActivitySpan]:
        """When it changed, oldest first."""
        return views(types.ActivitySpan, (await self._send(methods.GET_ACTIVITY, limit=limit)).spans)

    async def export(self, *, format: Literal["json", "mermaid"] = "json", **at: Unpack[PastOptions]) -> str:
        return (await self._send(methods.EXPORT_WORKSPACE, format=format, at=at)).text

    async def import_(self, file: str | bytes, *, key: str | None = None) -> types.Imported:
        """Reads a JSON export into an empty workspace, and works out its statuses afresh."""
        return view(types.Imported, await self._send(methods.IMPORT_WORKSPACE, file=file, key=key or new_key()))


class AsyncBeliefs:
    """All of a tenant's belief graphs."""

    def __init__(self, call: Call) -> None:
        self._call = call

    def workspace(self, name: str) -> AsyncWorkspace:
        return AsyncWorkspace(self._call, name)

    async def workspaces(self) -> list[str]:
        """Their names, in order."""
        request = wire.ListWorkspacesRequest()
        return list(await async_on_loop(pages(self._call, methods.LIST_WORKSPACES, request, "names", None)))
