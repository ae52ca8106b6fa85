"""Starts a new worker process whenever the code changes. The old one serves until the new one does."""

from __future__ import annotations

import logging
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterable
from multiprocessing.process import BaseProcess
from multiprocessing.synchronize import Event
from pathlib import Path

import watchfiles

from ._serve import SIGNALS

logger = logging.getLogger("premise")

Serve = Callable[[Callable[[], object], tuple[signal.Signals, ...]], int]


def _child(serve: Serve, ready: Event) -> None:
    # Ctrl-C reaches the whole group, and the parent passes it on.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # Cached bytecode is judged by its file's size and whole seconds, which misses a quick edit.
    sys.dont_write_bytecode = True
    threading.Thread(target=_end_with_parent, daemon=True).start()
    sys.exit(serve(ready.set, (signal.SIGTERM,)))


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os.kill(os.getpid(), signal.SIGTERM)


class _Supervisor:
    def __init__(self, serve: Serve) -> None:
        self._serve = serve
        self._spawn = multiprocessing.get_context("spawn")
        self._serving: BaseProcess | None = None
        self._starting: tuple[BaseProcess, Event] | None = None

    def start(self) -> None:
        if self._starting:
            self._starting[0].terminate()
        ready = self._spawn.Event()
        process = self._spawn.Process(target=_child, args=(self._serve, ready))
        process.start()
        self._starting = (process, ready)

    def look(self) -> None:
        # This also collects the processes that have drained.
        alive = multiprocessing.active_children()
        if self._serving and self._serving not in alive:
            self._serving = None
            logger.warning("the worker has ended; waiting for a change")
        if not self._starting:
            return
        process, ready = self._starting
        if ready.is_set():
            if self._serving:
                self._serving.terminate()
            self._serving, self._starting = process, None
        elif process not in alive:
            self._starting = None
            logger.warning("%s; waiting for a change", "the last code still serves" if self._serving else "not serving")

    def stop(self) -> None:
        for process in (self._serving, self._starting[0] if self._starting else None):
            if process:
                process.terminate()
        for process in multiprocessing.active_children():
            process.join()


def supervise(serve: Serve, folders: Iterable[Path]) -> int:
    stop = threading.Event()

    def on_signal(*_: object) -> None:
        if stop.is_set():
            for process in multiprocessing.active_children():
                process.kill()
        stop.set()

    for number in SIGNALS:
        signal.signal(number, on_signal)
    supervisor = _Supervisor(serve)
    changes = watchfiles.watch(
        *set(folders),
        watch_filter=watchfiles.PythonFilter(),
        stop_event=stop,
        rust_timeout=100,
        yield_on_timeout=True,
        ignore_permission_denied=True,
    )
    try:
        # The first worker starts once the watch has, so that no change is missed.
        for turn, changed in enumerate(changes):
            if changed:
                logger.info("%s changed; reloading", os.path.relpath(min(path for _, path in changed)))
            supervisor.look()
            if changed or turn == 0:
                supervisor.start()
    finally:
        supervisor.stop()
    return 0
