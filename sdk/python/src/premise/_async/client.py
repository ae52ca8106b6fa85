"""Reaches runs, memory and beliefs through a gateway."""

from __future__ import annotations

import builtins
import os
from collections.abc import AsyncIterator, Callable, Mapping
from datetime import datetime

from typing_extensions import Self, Unpack

from .. import types
from .._channel import ApiKey, Channel
from .._convert import Duration, Exactly, build, duration_ms, view, views
from .._generated import methods, wire
from .._loop import async_on_loop
from .._runs import Plan, Runs, SubmitOptions, files_of, new_key, next_of, pages, plan_text, within
from ..definitions import Named, name_of
from ..errors import PremiseError
from .asks import AsyncAsks
from .beliefs import AsyncBeliefs
from .details import AsyncRunDetails
from .keys import AsyncKeys
from .memory import AsyncMemories
from .triggers import AsyncTriggers


class AsyncClient:
    """Every call is safe to repeat, and is repeated for `patience` while the service is unavailable.

    `server`, `api_key`, `tls` and `tls_ca` default to PREMISE_SERVER, PREMISE_API_KEY, PREMISE_TLS and PREMISE_TLS_CA.
    """

    def __init__(
        self,
        server: str | None = None,
        *,
        api_key: ApiKey | None = None,
        tls: bool | None = None,
        tls_ca: str | os.PathLike[str] | None = None,
        patience: Duration = 30,
        on_unavailable: Callable[[PremiseError], object] | None = None,
    ) -> None:
        channel = Channel(server, api_key, tls, tls_ca, duration_ms("patience", patience) / 1000, on_unavailable)
        self._channel = channel
        self._runs = Runs(channel)
        self.server = channel.server
        self.asks = AsyncAsks(self._runs)
        self.details = AsyncRunDetails(self._runs)
        self.triggers = AsyncTriggers(channel.call)
        self.memory = AsyncMemories(channel.call)
        self.beliefs = AsyncBeliefs(channel.call)
        self.keys = AsyncKeys(channel.call)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def close(self) -> None:
        """Calls that are under way fail with `unavailable`. Their runs go on."""
        await async_on_loop(self._channel.close())

    async def submit(
        self,
        agent: Named | None = None,
        input: object = None,
        *,
        plan: Plan | None = None,
        files: Mapping[str, bytes | str] | None = None,
        key: str | None = None,
        subject: str = "",
        priority: int = 0,
        deadline: Duration | None = None,
        budget: types.Budget | None = None,
        traceparent: str = "",
    ) -> types.Run:
        """Starts an agent or a plan, and returns once the run is on disk. The same `key` gives the same run."""
        request = build(
            wire.SubmitRunRequest,
            agent=agent and name_of(agent),
            input={} if input is None else input,
            plan=plan_text(plan),
            files=files_of(files),
            key=key or new_key(),
            subject=subject,
            priority=priority,
            deadline=deadline,
            budget=budget,
            traceparent=traceparent,
        )
        return await async_on_loop(self._runs.call(methods.SUBMIT_RUN, request))

    async def run(
        self,
        agent: Named | None = None,
        input: object = None,
        *,
        timeout: Duration | None = None,
        **options: Unpack[SubmitOptions],
    ) -> types.Run:
        """Submits, and returns the run however it ends. Check its `status`."""
        run = await self.submit(agent, input, **options)
        return run if run.ended_at else await self.wait(run.id, timeout=timeout)

    async def get(self, id: str) -> types.Run:
        return await async_on_loop(self._runs.get(id))

    async def wait(self, id: str, *, timeout: Duration | None = None) -> types.Run:
        """Returns the run however it ends. After `timeout` it raises TimeoutError, and the run goes on."""
        return await async_on_loop(within(timeout, f"the run {id} did not end", self._runs.wait(id)))

    async def watch(self, id: str, *, after_event: int = 0) -> AsyncIterator[types.Progress]:
        """Yields each event once and in order, across lost connections, until the run ends."""
        events = self._runs.watch(id, after_event)
        while event := await async_on_loop(next_of(events)):
            yield view(types.Progress, event)

    async def list(
        self,
        *,
        status: types.RunStatus | None = None,
        agent: str = "",
        flagged: bool = False,
        query: str = "",
        with_goals: bool = False,
        limit: int | None = 50,
    ) -> builtins.list[types.RunSummary]:
        """Newest first, with every run that was accepted before the call. With `limit=None`, all of them."""
        request = build(
            wire.ListRunsRequest, status=status, agent=agent, flagged=flagged, query=query, with_goals=with_goals
        )
        runs = await async_on_loop(pages(self._channel.call, methods.LIST_RUNS, request, "runs", limit))
        return views(types.RunSummary, runs)

    async def cancel(self, id: str) -> types.Run:
        """The run ends once its effects under way have, and its compensations have run."""
        return await async_on_loop(self._runs.call(methods.CANCEL_RUN, build(wire.CancelRunRequest, id=id)))

    async def settle(
        self, id: str, step_id: str, *, happened: bool, output: object = None, effect: int = 0
    ) -> types.Run:
        """Says whether a step's effect, whose outcome is unknown, happened."""
        about = {"id": id, "step_id": step_id, "effect": effect, "key": new_key()}
        request = build(wire.SettleStepRequest, about, happened=happened, output=output)
        return await async_on_loop(self._runs.call(methods.SETTLE_STEP, request))

    async def observe(self, id: str, name: str, value: object) -> types.Run:
        """Tells a run something from outside. Once this returns, its assumptions have been checked against it."""
        request = build(wire.SendObservationRequest, id=id, name=name, value=Exactly(value), key=new_key())
        return await async_on_loop(self._runs.call(methods.SEND_OBSERVATION, request))

    async def fork(
        self,
        id: str,
        step_id: str,
        *,
        input: object = None,
        plan: Plan | None = None,
        latest_versions: bool = False,
        key: str | None = None,
    ) -> types.Run:
        """Starts a new run from a step of one that has ended. Effects that happened there are not caused again."""
        about = {"id": id, "step_id": step_id, "key": key or new_key()}
        request = build(wire.ForkRunRequest, about, input=input, plan=plan_text(plan), latest_versions=latest_versions)
        return await async_on_loop(self._runs.call(methods.FORK_RUN, request))

    async def why(self, about: str | types.Citation, *, known_at: datetime | None = None) -> types.ChainGraph:
        """What a run, given by its id, or a memory, a belief or a step's result rests on, down to its sources."""
        subject = types.Citation(kind="work_result", owner=about) if isinstance(about, str) else about
        request = build(wire.WhyRequest, subject=subject, known_at=known_at)
        return view(types.ChainGraph, (await async_on_loop(self._channel.call(methods.WHY, request))).graph)

    async def impact(self, about: types.Citation) -> types.ChainGraph:
        """What would fall if a memory, a belief or a step's result fell. It changes nothing."""
        request = build(wire.ImpactRequest, subject=about)
        return view(types.ChainGraph, (await async_on_loop(self._channel.call(methods.IMPACT, request))).graph)

    async def agents(self) -> builtins.list[types.AgentSummary]:
        """What workers have offered, by name."""
        response = await async_on_loop(self._channel.call(methods.LIST_AGENTS, wire.ListAgentsRequest()))
        return views(types.AgentSummary, response.agents)

    async def remove_agent(self, name: str) -> None:
        """Takes a name that the tenant's own workers have offered off the record."""
        await async_on_loop(self._channel.call(methods.REMOVE_AGENT, build(wire.RemoveAgentRequest, name=name)))

    async def rebuild(self) -> types.Rebuilt:
        """Builds the database again from the log, while it serves, and returns once that is done."""
        return view(types.Rebuilt, await async_on_loop(self._channel.call(methods.REBUILD, wire.RebuildRequest())))
