"""The worker's one stream to the gateway, which it opens again whenever it breaks."""

from __future__ import annotations

import asyncio
import itertools
import logging
from collections.abc import Callable

import grpc

from .._channel import Channel
from .._generated import limits, methods, wire
from .._json import check_size
from .._loop import backoff, settle, spawn
from ..errors import PremiseError
from .credentials import Credentials

logger = logging.getLogger("premise")

# Messages that are waiting go out as one, up to about this size.
_BATCH_BYTES = 2**20


class Stream:
    """`receive` gets every message of the gateway's. Each new stream begins with a welcome."""

    def __init__(
        self,
        channel: Channel,
        hello: wire.WorkerHello,
        credentials: Credentials,
        receive: Callable[[wire.WorkResponse], None],
    ) -> None:
        self.welcomed: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        self._channel = channel
        self._hello = hello
        self._credentials = credentials
        self._receive = receive
        self._ids = itertools.count(1)
        self._answers: dict[int, asyncio.Future[wire.WorkerAnswer]] = {}
        # None while there is no stream that has been welcomed.
        self._outbox: asyncio.Queue[wire.WorkRequest] | None = None

    @property
    def connected(self) -> bool:
        return self._outbox is not None

    def post(self, message: wire.WorkRequest) -> None:
        """Without a stream it is dropped, as what was said on the last one is void."""
        if self._outbox:
            self._outbox.put_nowait(message)

    async def request(self, offer: wire.Offer, request: wire.WorkerRequest) -> wire.WorkerReply:
        call = wire.WorkerCall(offer=offer, work=request)
        self._credentials.redact_message(call.work, names=False)
        return (await self._call(call)).work

    async def service(self, offer: wire.Offer, call: wire.AgentServiceCall) -> bytes:
        return (await self._call(wire.WorkerCall(offer=offer, service=call))).service

    async def keep_open(self, patient: bool) -> None:
        """Runs until it is cancelled, or raises what another stream would not mend."""
        failures = 0
        retry_first = self._channel.retrier(patient=False)
        while True:
            try:
                await self._converse()
            except PremiseError as error:
                if not (patient or self.welcomed.done()):
                    # gRPC may report a refusal as a broken stream, if it comes while the hello is being written.
                    await retry_first(error)
                    continue
                if error.code not in ("unavailable", "quota_exceeded"):
                    raise
                failures = 1 if self._outbox else failures + 1
                most = 0.5 if error.retryable else 5
                if failures == 1:
                    logger.warning("%s; trying again", error)
            finally:
                self._outbox = None
                for answer in self._answers.values():
                    if not answer.done():
                        answer.set_exception(self._lost())
            await asyncio.sleep(backoff(failures, most=most))

    def _lost(self) -> PremiseError:
        return PremiseError("unavailable", f"lost the gateway at {self._channel.server}")

    async def _call(self, call: wire.WorkerCall) -> wire.WorkerAnswer:
        # A message that the gateway cannot take would end the stream, again and again.
        check_size("the request", call.ByteSize(), limits.REQUEST_BYTES - 2 * _BATCH_BYTES)
        if not self._outbox:
            raise self._lost()
        call.id = next(self._ids)
        self._answers[call.id] = asyncio.get_running_loop().create_future()
        self.post(wire.WorkRequest(calls=[call]))
        try:
            answer = await self._answers[call.id]
        finally:
            del self._answers[call.id]
        if answer.HasField("failure"):
            raise PremiseError(answer.failure.code, answer.failure.message)
        return answer

    async def _converse(self) -> None:
        call = await self._channel.duplex(methods.WORK)
        outbox: asyncio.Queue[wire.WorkRequest] = asyncio.Queue()
        outbox.put_nowait(wire.WorkRequest(hello=self._hello))
        writer = spawn(self._write(call, outbox))
        try:
            async for response in call:
                if response.HasField("welcome"):
                    if self._hello.resumed:
                        logger.info("reached the gateway again")
                    self._outbox = outbox
                    self._hello.resumed = True
                    settle(self.welcomed)
                for answer in response.answers:
                    waiting = self._answers.get(answer.id)
                    if waiting and not waiting.done():
                        waiting.set_result(answer)
                self._receive(response)
            raise self._lost()
        except grpc.aio.AioRpcError as error:
            raise self._channel.error_of(error) from None
        finally:
            writer.cancel()
            call.cancel()

    @staticmethod
    async def _write(
        call: grpc.aio.StreamStreamCall[wire.WorkRequest, wire.WorkResponse], outbox: asyncio.Queue[wire.WorkRequest]
    ) -> None:
        """If a write fails, so does the next read, which says why."""
        while True:
            message = await outbox.get()
            size = message.ByteSize()
            while not outbox.empty() and size < _BATCH_BYTES:
                more = outbox.get_nowait()
                size += more.ByteSize()
                message.MergeFrom(more)
            await call.write(message)
