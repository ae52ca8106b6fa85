"""API keys."""

from __future__ import annotations

import builtins
from collections.abc import Sequence
from datetime import datetime

from .. import types
from .._channel import Call
from .._convert import build, view, views
from .._generated import methods, wire
from .._loop import async_on_loop


class AsyncKeys:
    """Only an operator may name another `tenant` than its own."""

    def __init__(self, call: Call) -> None:
        self._call = call

    async def caller(self) -> types.Caller:
        """Who the gateway takes this client to be."""
        return view(types.Caller, await async_on_loop(self._call(methods.GET_CALLER, wire.GetCallerRequest())))

    async def create(
        self, name: str, *, roles: Sequence[types.Role], tenant: str = "", expires_at: datetime | None = None
    ) -> types.NewKey:
        """Its `secret` cannot be shown again."""
        request = build(wire.CreateKeyRequest, name=name, roles=roles, tenant=tenant, expires_at=expires_at)
        return view(types.NewKey, await async_on_loop(self._call(methods.CREATE_KEY, request)))

    async def list(self, *, tenant: str = "") -> builtins.list[types.ApiKey]:
        """Oldest first, with those that are revoked or expired."""
        request = build(wire.ListKeysRequest, tenant=tenant)
        return views(types.ApiKey, (await async_on_loop(self._call(methods.LIST_KEYS, request))).keys)

    async def revoke(self, id: str, *, tenant: str = "") -> types.ApiKey:
        request = build(wire.RevokeKeyRequest, id=id, tenant=tenant)
        return view(types.ApiKey, (await async_on_loop(self._call(methods.REVOKE_KEY, request))).key)
