"""What starts runs on a schedule, from a webhook, or for new memories and changed beliefs."""

from __future__ import annotations

import builtins
from collections.abc import Mapping

from .. import types
from .._channel import Call
from .._convert import Duration, build, view, views
from .._generated import methods, wire
from .._loop import async_on_loop
from .._runs import Plan, files_of, new_key, pages, plan_text
from ..definitions import Named, name_of
from ..errors import invalid

_SOURCES = {
    types.Schedule: "schedule",
    types.Webhook: "webhook",
    types.NewMemories: "memory",
    types.ChangedBeliefs: "beliefs",
}


class AsyncTriggers:
    def __init__(self, call: Call) -> None:
        self._call = call

    async def put(
        self,
        name: str,
        on: types.Schedule | types.Webhook | types.NewMemories | types.ChangedBeliefs,
        *,
        agent: Named | None = None,
        plan: Plan | None = None,
        input: object = None,
        files: Mapping[str, bytes | str] | None = None,
        subject: str = "",
        priority: int = 0,
        deadline: Duration | None = None,
        budget: types.Budget | None = None,
        filter: str = "",
        cooldown: types.Cooldown | None = None,
        secret: str | None = None,
    ) -> types.NewTrigger:
        """Makes a trigger or replaces it. The answer has a `secret` only if this call made one."""
        if type(on) not in _SOURCES:
            raise invalid("give one source: a Schedule, a Webhook, NewMemories or ChangedBeliefs")
        if secret == "":
            raise invalid("the secret is empty")
        spec = build(
            wire.TriggerSpec,
            {_SOURCES[type(on)]: on},
            name=name,
            agent=agent and name_of(agent),
            plan=plan_text(plan),
            input=input,
            files=files_of(files),
            subject=subject,
            priority=priority,
            deadline=deadline,
            budget=budget,
            filter=filter,
            cooldown=cooldown,
        )
        request = build(wire.PutTriggerRequest, spec=spec, secret=secret, key=new_key())
        return view(types.NewTrigger, await async_on_loop(self._call(methods.PUT_TRIGGER, request)))

    async def get(self, name: str) -> types.Trigger:
        request = build(wire.GetTriggerRequest, name=name)
        return view(types.Trigger, (await async_on_loop(self._call(methods.GET_TRIGGER, request))).trigger)

    async def list(self) -> builtins.list[types.TriggerSummary]:
        """All of them, by name."""
        request = wire.ListTriggersRequest()
        triggers = await async_on_loop(pages(self._call, methods.LIST_TRIGGERS, request, "triggers", None))
        return views(types.TriggerSummary, triggers)

    async def pause(self, name: str) -> types.Trigger:
        """Events that come during a pause are dropped."""
        return await self._set_paused(name, True)

    async def resume(self, name: str) -> types.Trigger:
        return await self._set_paused(name, False)

    async def delete(self, name: str) -> None:
        """Its runs go on."""
        request = build(wire.DeleteTriggerRequest, name=name, key=new_key())
        await async_on_loop(self._call(methods.DELETE_TRIGGER, request))

    async def _set_paused(self, name: str, paused: bool) -> types.Trigger:
        request = build(wire.PauseTriggerRequest, name=name, paused=paused, key=new_key())
        return view(types.Trigger, (await async_on_loop(self._call(methods.PAUSE_TRIGGER, request))).trigger)
