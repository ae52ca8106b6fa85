"""Memory. A scope is made by its first write, and a write returns once every later read includes it."""

from __future__ import annotations

import asyncio
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any, Literal

from typing_extensions import Unpack

from .. import types
from .._channel import Call
from .._convert import build, view, views
from .._drafts import MemoryOptions, RecallOptions, batches, each, memory_draft, reading
from .._engine.attempt import describe
from .._engine.user_code import async_result_of
from .._generated import limits, methods, wire
from .._loop import async_on_loop
from .._runs import new_key, pages
from ..errors import PremiseError

_DRAFTS_AT_ONCE = 250
_REFRESH_ROUNDS = 3


class AsyncAgentMemory:
    """One scope, as a tool or an agent has it. What it writes is a candidate until something promotes it."""

    def __init__(self, call: Call, name: str, on_read: Callable[[list[types.Memory]], None] = lambda _: None) -> None:
        self.name = name
        self._call = call
        self._on_read = on_read

    async def remember(self, text: str, **options: Unpack[MemoryOptions]) -> types.Admission:
        """With an `id`, the text becomes that record's latest version. Raises if the policy refuses it."""
        (admission,) = await self._admit([memory_draft({"text": text, **options})], overwrite=True)
        if admission.error:
            raise PremiseError(admission.error.code, admission.error.message)
        return admission

    async def remember_all(
        self, drafts: Iterable[str | types.MemoryDraft | Mapping[str, Any]]
    ) -> list[types.Admission]:
        """Imports any number, each admitted or refused by itself. One that has been given before changes nothing."""
        return await self._admit(each("record", drafts, memory_draft), overwrite=False)

    async def recall(
        self,
        query: str = "",
        *,
        refresh: Callable[[types.Memory], object] | None = None,
        **options: Unpack[RecallOptions],
    ) -> types.Recall:
        """With no query, the latest records come back.

        `refresh` reads again the source of each record that makes a result stale. It returns True if the record
        still holds, or the text that the source now has. Otherwise the result stays flagged.
        """
        request = build(wire.RecallRequest, options, scope=self.name, query=query)
        recall = await self._look(request)
        tried: set[types.MemoryRef] = set()
        failures = []
        # A correction can bring other stale records into the answer, and those get their turn too.
        for _ in range(_REFRESH_ROUNDS):
            due = dict.fromkeys(ref for result in recall.results for ref in result.stale_sources if ref not in tried)
            if not due or not refresh or request.as_of_ms:
                break
            tried.update(due)
            for ref in due:
                try:
                    await self._refresh(ref, refresh)
                except Exception as error:
                    failures.append(f"{ref.id!r} was not refreshed: {describe(error)}")
            recall = await self._look(request)
        recall.notes.extend(failures)
        self._on_read(list(recall.results))
        return recall

    async def similar(self, like: types.Reading, **options: Unpack[RecallOptions]) -> types.Recall:
        """The readings and anomalies of a series that are most like this one. Without values, it is a stored one."""
        recall = await self._look(build(wire.RecallRequest, options, scope=self.name, like=reading(like)))
        self._on_read(list(recall.results))
        return recall

    async def get(self, id: str) -> types.Memory:
        """The current version of a record, or else its latest, whatever its status."""
        versions = await self._versions(id)
        record = next((version for version in versions if version.status == "current"), versions[0])
        self._on_read([record])
        return record

    async def history(self, id: str) -> list[types.Memory]:
        """Every version of a record, latest first."""
        versions = await self._versions(id)
        self._on_read(versions)
        return versions

    async def window(self, *, series: str = "", thread: str = "", subject: str = "") -> types.MemoryWindow:
        """The records for an agent's prompt. Those that have left it are found by `recall`."""
        request = build(wire.GetWindowRequest, scope=self.name, series=series, thread=thread, subject=subject)
        window = view(types.MemoryWindow, await async_on_loop(self._call(methods.GET_WINDOW, request)))
        self._on_read(window.records)
        return window

    async def promote(self, id: str, *, version: int = 0) -> types.MemoryReceipt:
        """Makes a candidate current, in place of its earlier versions."""
        return await self._revise(id, "promote", version)

    async def confirm(self, id: str, *, version: int = 0) -> types.MemoryReceipt:
        """Says that a record's source still bears it out."""
        return await self._revise(id, "confirm", version)

    async def archive(self, id: str, *, version: int = 0) -> types.MemoryReceipt:
        """Takes a working record out of the window."""
        return await self._revise(id, "archive", version)

    async def _versions(self, id: str) -> list[types.Memory]:
        request = build(wire.GetMemoryRequest, scope=self.name, id=id)
        return views(types.Memory, (await async_on_loop(self._call(methods.GET_MEMORY, request))).versions)

    async def _admit(self, drafts: list[wire.MemoryDraft], *, overwrite: bool) -> list[types.Admission]:
        admissions: list[types.Admission] = []
        for records in batches(drafts, _DRAFTS_AT_ONCE):
            request = build(wire.RememberRequest, scope=self.name, records=records, overwrite=overwrite, key=new_key())
            response = await async_on_loop(self._call(methods.REMEMBER, request))
            admissions += views(types.Admission, response.admissions)
        return admissions

    async def _look(self, request: wire.RecallRequest) -> types.Recall:
        return view(types.Recall, await async_on_loop(self._call(methods.RECALL, request)))

    async def _refresh(self, ref: types.MemoryRef, refresh: Callable[[types.Memory], object]) -> None:
        for record in await self._versions(ref.id):
            if record.version != ref.version or not record.source:
                continue
            now = await async_result_of(partial(refresh, record))
            if now is True or now == record.text:
                await self.confirm(ref.id, version=ref.version)
            elif isinstance(now, str):
                await self._revise(ref.id, "correct", ref.version, text=now)

    async def _revise(self, id: str, revision: str, version: int, **words: object) -> types.MemoryReceipt:
        about = {"scope": self.name, "id": id, "revision": revision, "version": version, "key": new_key()}
        request = build(wire.ReviseMemoryRequest, about, **words)
        return view(types.MemoryReceipt, (await async_on_loop(self._call(methods.REVISE_MEMORY, request))).receipt)


class AsyncMemoryScope(AsyncAgentMemory):
    """One scope, with all that its owner may do."""

    async def correct(
        self,
        id: str,
        text: str,
        *,
        quote: str | None = None,
        origin: Literal["stated", "model"] | None = None,
        version: int = 0,
        key: str | None = None,
    ) -> types.MemoryReceipt:
        """Makes a new version, and withdraws all that was derived from the old."""
        return await self._revise(id, "correct", version, text=text, quote=quote, origin=origin, key=key or new_key())

    async def forget(self, id: str, *, version: int = 0) -> types.MemoryReceipt:
        """Destroys every version, and all that was derived from them."""
        return await self._revise(id, "forget", version)

    async def reject(self, id: str, *, version: int = 0) -> types.MemoryReceipt:
        """Withdraws a candidate, and all that was derived from it."""
        return await self._revise(id, "reject", version)

    async def add_readings(self, readings: Iterable[types.Reading], *, subject: str = "") -> types.ReadingsTally:
        """Takes any number, late or repeated. A series keeps the subject that it began with."""
        tally = wire.AddReadingsResponse()
        # Oldest first, or a list that begins with its latest would be judged by what came after it.
        ordered = sorted(each("reading", readings, reading), key=lambda one: one.time_ms)
        for batch in batches(ordered, limits.READINGS):
            request = build(wire.AddReadingsRequest, scope=self.name, readings=batch, subject=subject)
            part = await async_on_loop(self._call(methods.ADD_READINGS, request))
            tally.added += part.added
            tally.repeated += part.repeated
            tally.too_late += part.too_late
            tally.anomalies.extend(part.anomalies)
        return view(types.ReadingsTally, tally)

    async def set_consent(self, subject: str, granted: bool) -> types.MemoryReceipt:
        """Lets the scope keep a subject's user records. To take that back is to forget them."""
        if granted is None:
            raise PremiseError("input_invalid", "granted is True or False")
        request = build(wire.SetConsentRequest, scope=self.name, subject=subject, granted=granted)
        return view(types.MemoryReceipt, (await async_on_loop(self._call(methods.SET_CONSENT, request))).receipt)

    async def set_policy(self, policy: types.MemoryPolicy) -> types.Scope:
        """Replaces the whole policy."""
        request = build(wire.SetMemoryPolicyRequest, scope=self.name, policy=policy)
        return view(types.Scope, (await async_on_loop(self._call(methods.SET_MEMORY_POLICY, request))).scope)

    async def describe(self) -> types.Scope:
        request = build(wire.GetScopeRequest, scope=self.name)
        return view(types.Scope, (await async_on_loop(self._call(methods.GET_SCOPE, request))).scope)

    async def compact(self) -> types.MemoryReceipt:
        """Summarises the readings that are older than the policy keeps."""
        request = build(wire.CompactScopeRequest, scope=self.name)
        return view(types.MemoryReceipt, (await async_on_loop(self._call(methods.COMPACT_SCOPE, request))).receipt)

    async def embedded(self) -> types.Scope:
        """Returns once every record has its vector, or there turns out to be no model to make them."""
        while (scope := await self.describe()).unembedded and scope.model_state != "unavailable":
            # To count a long backlog takes time from working it off.
            await async_on_loop(asyncio.sleep(max(0.1, scope.unembedded / 20_000)))
        return scope


class AsyncMemories:
    """All of a tenant's memory."""

    def __init__(self, call: Call) -> None:
        self._call = call

    def scope(self, name: str) -> AsyncMemoryScope:
        return AsyncMemoryScope(self._call, name)

    async def scopes(self) -> dict[str, int]:
        """How many records each scope has, by name."""
        request = wire.ListScopesRequest()
        scopes = await async_on_loop(pages(self._call, methods.LIST_SCOPES, request, "scopes", None))
        return {scope.name: scope.records for scope in scopes}

    async def erase(self, subject: str, *, key: str | None = None) -> types.ErasureReceipt:
        """Forgets a subject everywhere. It returns once that is done, or only waits for a run's effects."""
        request = build(wire.EraseSubjectRequest, subject=subject, key=key or new_key())
        while True:
            receipt = (await async_on_loop(self._call(methods.ERASE_SUBJECT, request))).receipt
            if receipt.finished_at_ms or receipt.pending_runs:
                return view(types.ErasureReceipt, receipt)
