"""The client's waiting, watching and paging. Its coroutines run on the network loop."""

from __future__ import annotations

import asyncio
import uuid
from collections.abc import AsyncGenerator, Coroutine, Mapping
from contextlib import aclosing
from typing import Any, TypedDict, TypeVar

from ._channel import Call, Channel, Request, Response
from ._convert import Duration, build, duration_ms, view
from ._generated import limits, methods, wire
from ._generated.methods import Method
from ._json import check_size, dumps
from .errors import PremiseError, invalid
from .types import Ask, Budget, Run

T = TypeVar("T")

Plan = str | Mapping[str, Any]
"""A plan, or its text in YAML or JSON."""

_REMEMBERED_POSITIONS = 1_024


class SubmitOptions(TypedDict, total=False):
    plan: Plan | None
    files: Mapping[str, bytes | str] | None
    key: str | None
    subject: str
    priority: int
    deadline: Duration | None
    budget: Budget | None
    traceparent: str


def new_key() -> str:
    return str(uuid.uuid4())


def plan_text(plan: Plan | None) -> str | None:
    if plan is None:
        return None
    text = plan if isinstance(plan, str) else dumps(plan, "the plan")
    check_size("the plan", len(text.encode(errors="replace")), limits.JSON_PLAN_BYTES)
    return text


def files_of(files: Mapping[str, bytes | str] | None) -> list[wire.File]:
    built = [build(wire.File, name=name, data=data) for name, data in (files or {}).items()]
    for file in built:
        check_size(f"the file {file.name!r}", len(file.data))
    check_size("the total of the files", sum(len(file.data) for file in built), limits.FILES_BYTES)
    return built


async def pages(call: Call, method: Method[Request, Response], request: Any, field: str, limit: int | None) -> Any:
    """The items of all pages, or the first `limit` of them."""
    if limit is not None and (not isinstance(limit, int) or limit < 1):
        raise invalid("limit must be a whole number above 0")
    items: list[Any] = []
    while True:
        request.page_size = limits.PAGE_SIZE if limit is None else min(limits.PAGE_SIZE, limit - len(items))
        page: Any = await call(method, request)
        items.extend(getattr(page, field))
        request.page_token = page.next_page_token
        if not request.page_token or (limit is not None and len(items) >= limit):
            return items


async def within(timeout: Duration | None, what: str, work: Coroutine[Any, Any, T]) -> T:
    try:
        return await asyncio.wait_for(work, None if timeout is None else duration_ms("timeout", timeout) / 1000)
    except asyncio.TimeoutError:
        raise TimeoutError(f"{what} in the time given") from None
    finally:
        work.close()


class Runs:
    """Remembers where each run was last written, so that a read includes this client's own writes."""

    def __init__(self, channel: Channel) -> None:
        self.channel = channel
        self._positions: dict[str, str] = {}

    def position(self, id: str) -> str:
        return self._positions.get(id, "")

    async def call(self, method: Method[Request, Any], request: Request, patient: bool = False) -> Run:
        response = await self.channel.call(method, request, patient)
        self._remember(response.run.id, response.position)
        return view(Run, response.run)

    async def answer(self, request: wire.AnswerAskRequest) -> Ask:
        response = await self.channel.call(methods.ANSWER_ASK, request)
        self._remember(response.ask.run_id, response.position)
        return view(Ask, response.ask)

    def _remember(self, id: str, position: str) -> None:
        self._positions.pop(id, None)
        self._positions[id] = position
        if len(self._positions) > _REMEMBERED_POSITIONS:
            del self._positions[next(iter(self._positions))]

    async def get(self, id: str, wait: bool = False) -> Run:
        request = build(wire.GetRunRequest, id=id, position=self.position(id), wait=wait)
        return await self.call(methods.GET_RUN, request, patient=wait)

    async def wait(self, id: str) -> Run:
        while not (run := await self.get(id, wait=True)).ended_at:
            pass
        return run

    async def watch(self, id: str, after_event: int) -> AsyncGenerator[wire.Progress]:
        request = build(wire.WatchRunRequest, id=id, after_event=after_event, position=self.position(id))
        retry = self.channel.retrier(patient=True)
        while True:
            try:
                async with aclosing(self.channel.stream(methods.WATCH_RUN, request)) as updates:
                    async for update in updates:
                        if update.HasField("run"):
                            return
                        if update.HasField("progress"):
                            request.after_event = update.progress.number
                            yield update.progress
                raise PremiseError("unavailable", "the watch ended before the run did")
            except PremiseError as error:
                await retry(error)

    async def next_ask(self, id: str) -> Ask | None:
        while True:
            run = await self.get(id)
            ask = next((ask for ask in run.asks if ask.status == "open"), None)
            if ask or run.ended_at:
                return ask
            async with aclosing(self.watch(id, run.last_event)) as events:
                async for event in events:
                    if event.kind != "text_streamed":
                        break


async def next_of(items: AsyncGenerator[T]) -> T | None:
    """The network loop closes a generator that is dropped before its end."""
    return await anext(items, None)
