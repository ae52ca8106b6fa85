"""The thread in which all network work happens, so that no blocking code of a user's holds up a heartbeat."""

from __future__ import annotations

import asyncio
import os
import random
import threading
import time
from collections.abc import Coroutine
from typing import Any, TypeVar

T = TypeVar("T")

_lock = threading.Lock()
_loops: dict[tuple[int, str], asyncio.AbstractEventLoop] = {}
_tasks: set[asyncio.Task[Any]] = set()


def _background(name: str) -> asyncio.AbstractEventLoop:
    # A forked process inherits the loops, and not their threads.
    key = (os.getpid(), name)
    with _lock:
        if key not in _loops:
            _loops[key] = asyncio.new_event_loop()
            threading.Thread(target=_loops[key].run_forever, name=name, daemon=True).start()
        return _loops[key]


def network_loop() -> asyncio.AbstractEventLoop:
    return _background("premise-network")


def user_loop() -> asyncio.AbstractEventLoop:
    """Where `async def` work runs, for a worker that was started from sync code."""
    return _background("premise-work")


def async_user_loop() -> asyncio.AbstractEventLoop:
    return asyncio.get_running_loop()


def on_loop(work: Coroutine[Any, Any, T]) -> T:
    """Runs `work` on the network loop, and blocks until it is done."""
    if threading.current_thread().name == "premise-network":
        work.close()
        raise RuntimeError("a validator or an `on_unavailable` callback cannot call Premise")
    future = asyncio.run_coroutine_threadsafe(work, network_loop())
    try:
        return future.result()
    finally:
        future.cancel()


async def async_on_loop(work: Coroutine[Any, Any, T]) -> T:
    return await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(work, network_loop()))


def spawn(work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
    """Starts a task that goes on whether or not anything awaits it."""
    task = asyncio.ensure_future(work)
    _tasks.add(task)
    task.add_done_callback(_forget)
    return task


def _forget(task: asyncio.Task[Any]) -> None:
    _tasks.discard(task)
    if not task.cancelled():
        task.exception()


async def pause(seconds: float | None, unless: asyncio.Future[Any]) -> None:
    """Sleeps, but no longer than until `unless` is done."""
    await asyncio.wait([unless], timeout=seconds)


def settle(future: asyncio.Future[None]) -> None:
    if not future.done():
        future.set_result(None)


def backoff(failures: int, first: float = 0.025, most: float = 1.0) -> float:
    return min(most, first * 2.0 ** min(failures - 1, 30)) * random.uniform(0.5, 1)


def now_ms() -> float:
    return time.time() * 1000
