"""Serves tools, specialists and planners through a gateway."""

from __future__ import annotations

import os

from typing_extensions import Self

from .._channel import ApiKey, Channel
from .._convert import Duration, duration_ms
from .._engine.catalog import Catalog
from .._engine.credentials import Credentials
from .._engine.service import Service, number_setting
from .._loop import async_on_loop, async_user_loop
from ..definitions import Definition
from ..errors import PremiseError


class AsyncWorker:
    """Serves the definitions, and those that they name, in the background. Leaving its block drains it.

    `slots` (PREMISE_SLOTS, or 64) is how many orders of each definition it takes at once. `drain` (PREMISE_DRAIN_MS,
    or 20 seconds) is how long a stop waits for work. The connection's options are those of the client.
    """

    def __init__(
        self,
        *definitions: Definition,
        server: str | None = None,
        api_key: ApiKey | None = None,
        tls: bool | None = None,
        tls_ca: str | os.PathLike[str] | None = None,
        slots: int | None = None,
        drain: Duration | None = None,
    ) -> None:
        if slots is not None and not (isinstance(slots, int) and slots > 0):
            raise PremiseError("config_invalid", "slots is a whole number above 0")
        self._catalog = Catalog(definitions)
        # A gateway that has gone silent must be noticed while the attempts' leases last.
        self._channel = Channel(server, api_key, tls, tls_ca, keepalive_ms=3_000)
        self._credentials = Credentials.from_env(os.environ)
        self._slots = slots or number_setting("PREMISE_SLOTS", 64, least=1)
        self._drain_ms = number_setting("PREMISE_DRAIN_MS", 20_000) if drain is None else duration_ms("drain", drain)
        self._service: Service | None = None
        self.server = self._channel.server
        self.names = sorted({definition.name for definition in self._catalog.all})

    @property
    def ready(self) -> bool:
        """Whether it takes work now: it has a gateway, and is not stopping."""
        return self._service is not None and self._service.ready

    async def start(self, *, patient: bool = False) -> None:
        """Returns once runs that name its definitions are accepted. If `patient`, it waits for a gateway to come."""
        if self._service:
            raise RuntimeError("a worker starts only once")
        self._service = Service(self._catalog, self._channel, self._credentials, self._slots, async_user_loop())
        await async_on_loop(self._service.start(patient))

    async def stop(self) -> None:
        """Takes no more work, lets what it has finish, and hands back what is left after `drain`."""
        if self._service:
            await async_on_loop(self._service.stop(self._drain_ms / 1000))

    async def wait(self) -> None:
        """Returns once it has stopped. Raises if the gateway has turned it away, as when its key is revoked."""
        if self._service:
            await async_on_loop(self._service.wait())

    async def __aenter__(self) -> Self:
        await self.start()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.stop()
