"""Runs users' functions away from the network loop: `def` in a thread, and `async def` on the user's loop."""

from __future__ import annotations

import asyncio
import concurrent.futures
import contextvars
import inspect
import threading
from collections.abc import Awaitable, Callable, Coroutine, Iterator
from contextlib import contextmanager
from typing import Any

from typing_extensions import Self

from .._json import payload
from .._loop import settle, spawn
from ..errors import AttemptOver, WorkError
from .activities import ENCLOSURE, Enclosure
from .attempt import Attempt, describe


class Output:
    """A result as JSON. If it cannot be written, that is raised on reading, since an effect has happened even so."""

    def __init__(self, value: object, what: str) -> None:
        self._data: bytes | Exception
        try:
            self._data = payload(value, what)
        except Exception as error:
            self._data = error

    def read(self) -> bytes:
        if isinstance(self._data, Exception):
            raise self._data
        return self._data


def _portable(error: BaseException) -> BaseException:
    """Some exceptions cannot pass through a future, or would end the loop that meets them."""
    is_special = isinstance(error, StopIteration | concurrent.futures.CancelledError)
    if isinstance(error, Exception | AttemptOver) and not is_special:
        return error
    wrapped = WorkError(describe(error))
    wrapped.__cause__ = error
    return wrapped


def result_of(work: Callable[[], Any]) -> Any:
    result = work()
    return asyncio.run(result) if inspect.iscoroutine(result) else result


async def async_result_of(work: Callable[[], Any]) -> Any:
    result = work()
    return await result if inspect.isawaitable(result) else result


async def in_thread(work: Callable[[], Any], finish: Callable[[Any], Any]) -> Any:
    """The thread is a daemon, so that work which never returns cannot keep a drained process alive."""
    outcome: concurrent.futures.Future[Any] = concurrent.futures.Future()
    outcome.set_running_or_notify_cancel()

    def run() -> None:
        try:
            outcome.set_result(finish(result_of(work)))
        except BaseException as error:
            outcome.set_exception(_portable(error))

    threading.Thread(target=contextvars.copy_context().run, args=(run,), name="premise-call", daemon=True).start()
    return await asyncio.wrap_future(outcome)


async def in_loop(
    loop: asyncio.AbstractEventLoop, work: Callable[[], Any], finish: Callable[[Any], Any], until: Attempt | None
) -> Any:
    """The task is cancelled when the attempt `until` is over."""

    # It raises nothing, since asyncio would log what a cancelled task leaves unread.
    async def run() -> tuple[Any, BaseException | None]:
        try:
            return finish(await async_result_of(work)), None
        except BaseException as error:
            return None, _portable(error)

    outcome: asyncio.Future[Any] = asyncio.wrap_future(asyncio.run_coroutine_threadsafe(run(), loop))
    try:
        await asyncio.wait([outcome, until.ended] if until else [outcome], return_when=asyncio.FIRST_COMPLETED)
    finally:
        outcome.cancel()
    if outcome.cancelled():
        raise until.over_error() if until and until.over else WorkError("its task was cancelled")
    value, error = outcome.result()
    if error is not None:
        raise error
    return value


class Journaled:
    """Lets the engine decide whether some work is due, and the caller then run it in its own thread or task."""

    def __init__(self, start: Callable[[Callable[[], Awaitable[Output]]], Coroutine[Any, Any, bytes]]) -> None:
        self._start = start
        self._outcome: concurrent.futures.Future[Output] = concurrent.futures.Future()
        self._enclosure: Enclosure | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if not self._outcome.done():
            self._outcome.set_exception(WorkError("the journaled work was cut off"))

    async def begin(self) -> bool:
        due: asyncio.Future[Any] = asyncio.get_running_loop().create_future()

        async def work() -> Output:
            self._enclosure = ENCLOSURE.get()
            settle(due)
            return await asyncio.wrap_future(self._outcome)

        self._task = spawn(self._start(work))
        await asyncio.wait([due, self._task], return_when=asyncio.FIRST_COMPLETED)
        return due.done()

    @contextmanager
    def running(self) -> Iterator[None]:
        """An exception is kept for `end`, which raises it once the failure is on record."""
        token = ENCLOSURE.set(self._enclosure)
        try:
            yield
        except Exception as error:
            self._outcome.set_exception(_portable(error))
        finally:
            ENCLOSURE.reset(token)

    def give(self, result: object) -> None:
        self._outcome.set_result(Output(result, "a journaled result"))

    async def end(self) -> bytes:
        await asyncio.wait([self._task])
        return self._task.result()
