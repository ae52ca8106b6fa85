"""Runs a search's experiments. The workspace chooses them all, so any number of these loops can share one search."""

from __future__ import annotations

import asyncio
import contextlib
import inspect
import json
import logging
from collections.abc import Callable
from functools import partial
from typing import Any

from ._channel import Call, Request, Response
from ._engine.attempt import describe
from ._engine.user_code import in_loop, in_thread
from ._generated import methods, wire
from ._generated.methods import Method
from ._loop import backoff, spawn
from ._runs import new_key
from .errors import PremiseError, has_code

logger = logging.getLogger("premise")

Probe = Callable[[dict[str, Any], int], Any]
"""Is given an assignment and a depth, and returns the score."""

_PASSING = (wire.IDLE_REASON_LEASED, wire.IDLE_REASON_NEEDS_OTHER_REPORTER)


class Search:
    def __init__(
        self, call: Call, workspace: str, taker: wire.ExperimentTaker, probe: Probe, loop: asyncio.AbstractEventLoop
    ) -> None:
        self._call = call
        self._workspace = workspace
        self._taker = taker
        self._probe = probe
        self._loop = loop

    async def run(self, parallel: int) -> wire.NextTarget:
        lanes = [spawn(self._lane()) for _ in range(parallel)]
        try:
            done, _ = await asyncio.wait(lanes, return_when=asyncio.FIRST_COMPLETED)
            return done.pop().result()
        finally:
            for lane in lanes:
                lane.cancel()
            await asyncio.wait(lanes)

    async def _lane(self) -> wire.NextTarget:
        waits = 0
        while True:
            request = wire.NextExperimentRequest(workspace=self._workspace, taker=self._taker, key=new_key())
            target = (await self._persist(methods.NEXT_EXPERIMENT, request)).next
            if target.HasField("experiment"):
                waits = 0
                await self._conduct(target.experiment)
            elif target.idle in _PASSING:
                waits += 1
                await asyncio.sleep(backoff(waits, 0.05, 2))
            else:
                return target

    async def _conduct(self, experiment: wire.Experiment) -> None:
        lease, reporter = experiment.lease, experiment.reporter
        release = wire.ReleaseLeaseRequest(workspace=self._workspace, lease=lease, reporter=reporter)
        renewing = spawn(self._renew(wire.RenewLeaseRequest(workspace=self._workspace, lease=lease, reporter=reporter)))
        try:
            if fault := await self._measure(experiment):
                logger.warning("the probe failed for %s: %s", experiment.assignment_json, fault)
                release.fault = True
                await self._persist(methods.RELEASE_LEASE, release)
        except asyncio.CancelledError:
            # If this is lost, the lease lapses.
            await asyncio.wait([spawn(self._call(methods.RELEASE_LEASE, release))], timeout=1)
            raise
        finally:
            renewing.cancel()

    async def _measure(self, experiment: wire.Experiment) -> str | None:
        """Reports the score, or returns why there is none."""
        work = partial(self._probe, json.loads(experiment.assignment_json), experiment.depth)
        is_async = inspect.iscoroutinefunction(self._probe)
        try:
            score = await (in_loop(self._loop, work, float, None) if is_async else in_thread(work, float))
        except Exception as error:
            return describe(error)
        draft = wire.EvidenceDraft(
            id=new_key(),
            hypothesis=experiment.hypothesis,
            score=score,
            depth=experiment.depth,
            reporter=experiment.reporter,
            lease=experiment.lease,
        )
        try:
            await self._persist(
                methods.REPORT_EVIDENCE,
                wire.ReportEvidenceRequest(workspace=self._workspace, evidence=[draft], key=new_key()),
            )
        except PremiseError as error:
            if not has_code(error, "input_invalid"):
                raise
            return str(error)
        return None

    async def _renew(self, request: wire.RenewLeaseRequest) -> None:
        while True:
            await asyncio.sleep(self._taker.ttl_ms / 3_000)
            # The result is taken even without its lease.
            with contextlib.suppress(PremiseError):
                await self._call(methods.RENEW_LEASE, request)

    async def _persist(self, method: Method[Request, Response], request: Request) -> Response:
        """Repeats a call through an outage."""
        while True:
            try:
                return await self._call(method, request)
            except PremiseError as error:
                if not error.retryable:
                    raise
                logger.warning("%s; trying again", error)
                await asyncio.sleep(2)
