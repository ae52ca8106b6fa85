"""What a run was told and what it did."""

from __future__ import annotations

from .. import types
from .._convert import build, view, views
from .._generated import methods, wire
from .._loop import async_on_loop
from .._runs import Runs, pages


class AsyncRunDetails:
    def __init__(self, runs: Runs) -> None:
        self._position = runs.position
        self._call = runs.channel.call

    async def plan(self, id: str, *, version: int = 0, child: str = "") -> types.PlanDetail:
        """One version of the plan of a run or of a child. Default: the latest."""
        request = build(wire.GetPlanRequest, id=id, version=version, child=child, position=self._position(id))
        return view(types.PlanDetail, (await async_on_loop(self._call(methods.GET_PLAN, request))).plan)

    async def orders(self, id: str, *, step_id: str = "") -> list[types.OrderSummary]:
        """A run's work orders, oldest first."""
        request = build(wire.ListWorkOrdersRequest, id=id, step_id=step_id, position=self._position(id))
        orders = await async_on_loop(pages(self._call, methods.LIST_WORK_ORDERS, request, "orders", None))
        return views(types.OrderSummary, orders)

    async def order(self, id: str, order: int) -> types.OrderDetail:
        """One work order, with its terms and its journal."""
        request = build(wire.GetWorkOrderRequest, id=id, order=order, position=self._position(id))
        return view(types.OrderDetail, (await async_on_loop(self._call(methods.GET_WORK_ORDER, request))).order)

    async def call(self, id: str, order: int, call: int) -> types.CallDetail:
        """One entry of a work order's journal."""
        request = build(wire.GetCallRequest, id=id, order=order, call=call, position=self._position(id))
        return view(types.CallDetail, (await async_on_loop(self._call(methods.GET_CALL, request))).call)
