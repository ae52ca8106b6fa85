"""A connection to a gateway, whose failures are PremiseErrors. Its coroutines run on the network loop."""

from __future__ import annotations

import asyncio
import math
import os
import re
import time
from collections.abc import AsyncGenerator, Callable, Coroutine
from pathlib import Path
from typing import Any, Protocol, TypeVar

import grpc
from google.protobuf.message import Message

from ._generated import limits
from ._generated.methods import Method
from ._json import check_size
from ._loop import backoff
from .errors import PremiseError

Request = TypeVar("Request", bound=Message)
Response = TypeVar("Response", bound=Message)

ApiKey = str | Callable[[], str]
"""An API key or an OIDC token, or a function that gives the current one."""

FIRST_CONTACT_SECONDS = 3.0
_ADDRESS = re.compile(r"(?:\[[\da-f:.]+\]|[\w.-]+):(\d{1,5})", re.IGNORECASE)
_LOOPBACK = re.compile(r"(?:localhost|127\.[\d.]+|\[::1\]):", re.IGNORECASE)
_Status = grpc.StatusCode
# Without Premise's own trailer, these mean that the connection broke.
_BROKEN = (_Status.UNAVAILABLE, _Status.CANCELLED, _Status.INTERNAL, _Status.DEADLINE_EXCEEDED, _Status.UNKNOWN)


class Call(Protocol):
    """Calls one method of a service, as often as it takes."""

    def __call__(self, method: Method[Request, Response], request: Request, /) -> Coroutine[Any, Any, Response]: ...


def _setting(name: str) -> str:
    return os.environ.get(name, "").strip()


def _credentials(server: str, tls: bool | None, ca: str | os.PathLike[str] | None) -> grpc.ChannelCredentials | None:
    ca = ca or _setting("PREMISE_TLS_CA")
    if tls is None:
        word = _setting("PREMISE_TLS").lower()
        if word not in ("", "on", "off"):
            raise PremiseError("config_invalid", f"PREMISE_TLS is on or off, and not {word!r}")
        tls = word == "on" if word else bool(ca) or not _LOOPBACK.match(server)
    if not tls:
        return None
    try:
        roots = Path(ca).read_bytes().removeprefix(b"\xef\xbb\xbf") if ca else None
    except OSError as error:
        raise PremiseError("config_invalid", f"cannot read the CA file {ca}: {error.strerror}") from error
    if roots is not None and b"-----BEGIN CERTIFICATE-----" not in roots:
        raise PremiseError("config_invalid", f"the CA file {ca} holds no PEM certificate")
    return grpc.ssl_channel_credentials(roots)


class Channel:
    def __init__(
        self,
        server: str | None,
        api_key: ApiKey | None,
        tls: bool | None,
        tls_ca: str | os.PathLike[str] | None,
        patience: float = 30,
        on_unavailable: Callable[[PremiseError], object] | None = None,
        keepalive_ms: int = 30_000,
    ) -> None:
        self.server = server or _setting("PREMISE_SERVER") or "127.0.0.1:7440"
        address = _ADDRESS.fullmatch(self.server)
        if not address or not 0 < int(address[1]) < 65_536:
            raise PremiseError("config_invalid", f"the server must be host:port, not {self.server!r}")
        self._api_key = _setting("PREMISE_API_KEY") if api_key is None else api_key
        self._credentials = _credentials(self.server, tls, tls_ca)
        self._patience = patience
        self._keepalive_ms = keepalive_ms
        self._on_unavailable = on_unavailable
        self._grpc: grpc.aio.Channel | None = None
        self._streams: set[Any] = set()
        self._answered = False
        self._closed = False

    async def call(self, method: Method[Request, Response], request: Request, /, patient: bool = False) -> Response:
        """Tries again while the service is unavailable. A patient call never gives up."""
        data = request.SerializeToString()
        check_size("the request", len(data), limits.REQUEST_BYTES)
        retry = self.retrier(patient)
        while True:
            try:
                send: Any = (await self._connected()).unary_unary(method.path)
                return method.response.FromString(await send(data, metadata=await self._metadata()))
            except grpc.aio.AioRpcError as error:
                await retry(self.error_of(error))
            except asyncio.CancelledError:
                self._check_open()
                raise

    async def stream(self, method: Method[Request, Response], request: Request) -> AsyncGenerator[Response]:
        """One try."""
        send: Any = (await self._connected()).unary_stream(method.path)
        call = send(request.SerializeToString(), metadata=await self._metadata())
        self._streams.add(call)
        try:
            async for data in call:
                yield method.response.FromString(data)
        except grpc.aio.AioRpcError as error:
            raise self.error_of(error) from None
        except asyncio.CancelledError:
            self._check_open()
            raise
        finally:
            self._streams.discard(call)
            call.cancel()

    async def duplex(self, method: Method[Request, Response]) -> grpc.aio.StreamStreamCall[Request, Response]:
        send: Any = (await self._connected()).stream_stream(
            method.path, lambda request: request.SerializeToString(), method.response.FromString
        )
        call: grpc.aio.StreamStreamCall[Request, Response] = send(metadata=await self._metadata())
        return call

    def retrier(self, patient: bool) -> Callable[[PremiseError], Coroutine[Any, Any, None]]:
        """Makes a function that waits before another try, or raises the failure if there is to be none."""
        give_up_at = math.inf if patient else time.monotonic() + self._patience
        failures = 0

        async def retry(error: PremiseError) -> None:
            nonlocal failures
            if not error.retryable or not self._answered or self._closed or time.monotonic() >= give_up_at:
                raise error from None
            if failures == 0 and self._on_unavailable:
                self._on_unavailable(error)
            failures += 1
            await asyncio.sleep(backoff(failures))

        return retry

    async def close(self) -> None:
        self._closed = True
        # Older releases of gRPC leave a stream open when its channel closes.
        for call in self._streams:
            call.cancel()
        if self._grpc:
            await self._grpc.close(None)

    def error_of(self, error: grpc.aio.AioRpcError) -> PremiseError:
        details = error.details() or ""
        trailers: Any = error.trailing_metadata() or ()
        code = next((value for key, value in trailers if key == "premise-error-code"), None)
        if code:
            return PremiseError(str(code), details)
        if error.code() == _Status.RESOURCE_EXHAUSTED:
            return PremiseError("limit_exceeded", details)
        if error.code() in _BROKEN:
            return PremiseError("unavailable", f"lost the gateway at {self.server}: {details}")
        return PremiseError("internal", f"{self.server} did not answer as a Premise gateway: {details}")

    async def _metadata(self) -> tuple[tuple[str, str], ...]:
        key = (self._api_key if isinstance(self._api_key, str) else await asyncio.to_thread(self._api_key)).strip()
        if not re.fullmatch(r"[!-~]*", key):
            raise PremiseError("config_invalid", "the API key must be ASCII, with no space")
        return (("authorization", f"Bearer {key}"),) if key else ()

    def _check_open(self) -> None:
        if self._closed:
            raise PremiseError("unavailable", "the client is closed") from None

    async def _connected(self) -> grpc.aio.Channel:
        self._check_open()
        channel = self._grpc = self._grpc or self._open()
        if not self._answered:
            try:
                await asyncio.wait_for(channel.channel_ready(), FIRST_CONTACT_SECONDS)
            except asyncio.TimeoutError:
                how = " with TLS and a trusted certificate: see PREMISE_TLS and PREMISE_TLS_CA"
                how = how if self._credentials else ""
                raise PremiseError("unavailable", f"no Premise gateway answers at {self.server}{how}") from None
            self._answered = True
        return channel

    def _open(self) -> grpc.aio.Channel:
        options = [
            ("grpc.max_receive_message_length", -1),
            ("grpc.max_metadata_size", 2**20),
            ("grpc.initial_reconnect_backoff_ms", 100),
            ("grpc.max_reconnect_backoff_ms", 1_000),
            ("grpc.keepalive_time_ms", self._keepalive_ms),
            ("grpc.keepalive_timeout_ms", self._keepalive_ms),
            ("grpc.http2.ping_timeout_ms", self._keepalive_ms),
            ("grpc.http2.max_pings_without_data", 0),
            ("grpc.enable_retries", 0),
            ("grpc.use_local_subchannel_pool", 1),
            ("grpc.service_config_disable_resolution", 1),
            ("grpc.enable_http_proxy", 0 if _LOOPBACK.match(self.server) else 1),
        ]
        target = f"dns:///{self.server}"
        if self._credentials:
            return grpc.aio.secure_channel(target, self._credentials, options)
        return grpc.aio.insecure_channel(target, options)
