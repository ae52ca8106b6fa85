"""Serves until a signal comes."""

from __future__ import annotations

import logging
import os
import queue
import signal
import threading
from collections.abc import Callable
from typing import TypedDict

from typing_extensions import Unpack

from ._channel import ApiKey
from ._convert import Duration
from ._sync.worker import Worker
from .definitions import Definition

logger = logging.getLogger("premise")

SIGNALS = (signal.SIGTERM, signal.SIGINT)


class WorkerOptions(TypedDict, total=False):
    server: str | None
    api_key: ApiKey | None
    tls: bool | None
    tls_ca: str | os.PathLike[str] | None
    slots: int | None
    drain: Duration | None


def serve(*definitions: Definition, **options: Unpack[WorkerOptions]) -> None:
    """Serves until SIGTERM or Ctrl-C, and then drains. A second signal ends it at once. It waits for a gateway."""
    run(Worker(*definitions, **options), lambda: None, SIGNALS)


def run(worker: Worker, on_ready: Callable[[], object], signals: tuple[signal.Signals, ...]) -> None:
    # A signal's number, or how the worker ended. A handler may put to this kind of queue.
    news: queue.SimpleQueue[int | BaseException | None] = queue.SimpleQueue()
    started = threading.Event()

    def work() -> None:
        try:
            worker.start(patient=True)
            started.set()
            logger.info("serving %s through %s", ", ".join(worker.names), worker.server)
            on_ready()
            worker.wait()
            news.put(None)
        except BaseException as error:
            news.put(error)

    is_main = threading.current_thread() is threading.main_thread()
    earlier = {number: signal.signal(number, lambda got, _: news.put(got)) for number in signals if is_main}
    try:
        threading.Thread(target=work, name="premise-worker", daemon=True).start()
        latest = _next(news)
        if isinstance(latest, int):
            logger.info("stopping")
            if not started.is_set():
                return worker.stop()
            threading.Thread(target=worker.stop, name="premise-drain", daemon=True).start()
            latest = _next(news)
        if isinstance(latest, int):
            raise SystemExit(128 + latest)
        if latest:
            raise latest
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)


def _next(news: queue.SimpleQueue[int | BaseException | None]) -> int | BaseException | None:
    # A signal that another thread receives is handled only once this one wakes.
    while True:
        try:
            return news.get(timeout=0.2)
        except queue.Empty:
            continue
