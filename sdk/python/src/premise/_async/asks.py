"""The approvals and questions that runs have for people."""

from __future__ import annotations

import builtins

from .. import types
from .._convert import Duration, Exactly, build, view, views
from .._generated import methods, wire
from .._loop import async_on_loop
from .._runs import Runs, new_key, pages, within


class AsyncAsks:
    """Only the first answer counts: another gets `already_closed`."""

    def __init__(self, runs: Runs) -> None:
        self._runs = runs
        self._call = runs.channel.call

    async def list(
        self, *, kind: types.AskKind | None = None, run_id: str = "", limit: int | None = None
    ) -> builtins.list[types.Ask]:
        """The open ones, oldest first."""
        request = build(wire.ListAsksRequest, kind=kind, run_id=run_id)
        return views(types.Ask, await async_on_loop(pages(self._call, methods.LIST_ASKS, request, "asks", limit)))

    async def next(self, run_id: str, *, timeout: Duration | None = None) -> types.Ask | None:
        """Waits until the run has an open ask, and returns the oldest. None once the run has ended."""
        return await async_on_loop(within(timeout, f"the run {run_id} asked nothing", self._runs.next_ask(run_id)))

    async def get(self, id: str) -> types.Ask:
        return view(types.Ask, (await async_on_loop(self._call(methods.GET_ASK, build(wire.GetAskRequest, id=id)))).ask)

    async def approve(self, id: str, *, input: object = None, by: str = "", reason: str = "") -> types.Ask:
        """With `input`, the call is made with those arguments instead."""
        return await self._close(id, "approved", input, by, reason)

    async def answer(self, id: str, answer: object, *, by: str = "", reason: str = "") -> types.Ask:
        return await self._close(id, "answered", Exactly(answer), by, reason)

    async def deny(self, id: str, *, by: str = "", reason: str = "") -> types.Ask:
        """Refuses an approval, or declines to answer a question."""
        return await self._close(id, "denied", None, by, reason)

    async def _close(self, id: str, status: types.AskStatus, answer: object, by: str, reason: str) -> types.Ask:
        request = build(wire.AnswerAskRequest, id=id, status=status, answer=answer, by=by, reason=reason, key=new_key())
        return await async_on_loop(self._runs.answer(request))
