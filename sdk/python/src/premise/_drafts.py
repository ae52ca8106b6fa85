"""What memory and beliefs are given, as the wire carries it."""

from __future__ import annotations

import dataclasses
import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from typing import Any, Literal, TypedDict, TypeVar

from google.protobuf.message import Message

from . import types
from ._convert import Duration, build
from ._generated import wire
from ._json import canonical
from .errors import PremiseError, invalid

M = TypeVar("M", bound=Message)
T = TypeVar("T")

# Well under what one request may hold, so that a large write does not hold up the others.
_BATCH_BYTES = 2**21


class MemoryOptions(TypedDict, total=False):
    id: str
    id_seed: str
    class_: types.MemoryClass
    origin: Literal["stated", "model"]
    subject: str
    thread: str
    key: str
    source: str | types.MemorySource
    cites: Sequence[str | types.MemoryRef]
    metadata: Mapping[str, Any]
    sensitivity: types.Sensitivity
    confidence: float
    surprise: float
    time: datetime
    expires_at: datetime
    checked_at: datetime


class RecallOptions(TypedDict, total=False):
    k: int
    from_: datetime
    to: datetime
    as_of: datetime
    classes: Sequence[types.MemoryClass]
    subject: str
    thread: str
    candidates: bool
    method: types.RecallMethod
    by_importance: bool
    half_life: Duration
    rerank: bool


class HypothesisOptions(TypedDict, total=False):
    statement: str
    kind: types.HypothesisKind
    needs: Sequence[str]
    any_of: Sequence[str]
    refines: Sequence[str]
    combines: Sequence[str]
    unlink: Sequence[str]
    group: str
    target: float
    depth: int
    quorum: int
    confidence: float
    cost: float
    prior: types.BeliefPrior


class EvidenceOptions(TypedDict, total=False):
    id: str
    lease: int
    depth: int
    reporter: str
    source: str
    note: str
    fingerprint: str
    environment: str
    observed_at: datetime
    expires_at: datetime
    cites: Sequence[types.Citation]


class TakerOptions(TypedDict, total=False):
    reporter: str
    ttl: Duration
    policy: types.DispatchPolicy
    past_goals: bool


class PastOptions(TypedDict, total=False):
    known_at: datetime
    valid_at: datetime


def memory_draft(given: str | types.MemoryDraft | Mapping[str, Any]) -> wire.MemoryDraft:
    if isinstance(given, types.MemoryDraft):
        given = {field.name: getattr(given, field.name) for field in dataclasses.fields(given)}
    if not isinstance(given, str | Mapping):
        raise invalid("a record is a text, a MemoryDraft or a dict")
    fields: dict[str, Any] = {"text": given} if isinstance(given, str) else dict(given)
    if isinstance(fields.get("source"), str):
        fields["source"] = {"uri": fields["source"]}
    if isinstance(fields.get("cites"), list | tuple):
        fields["cites"] = [{"id": cited} if isinstance(cited, str) else cited for cited in fields["cites"]]
    draft = build(wire.MemoryDraft, fields)
    if draft.body.metadata_json:
        draft.body.metadata_json = canonical(json.loads(draft.body.metadata_json))
    return draft


def reading(given: types.Reading) -> wire.Reading:
    if (given.get("time") if isinstance(given, Mapping) else getattr(given, "time", None)) is None:
        raise invalid("a reading needs a time")
    return build(wire.Reading, given)


def each(what: str, items: Iterable[T], convert: Callable[[T], M]) -> list[M]:
    """Converts all before any is sent. An error says which one is at fault."""
    if isinstance(items, str | Mapping):
        raise invalid(f"give a list with each {what}")
    made = []
    for number, item in enumerate(items, 1):
        try:
            made.append(convert(item))
        except PremiseError as error:
            raise PremiseError(error.code, f"{what} {number}: {error}") from None
    return made


def batches(items: Iterable[M], most: int) -> Iterator[list[M]]:
    batch: list[M] = []
    size = 0
    for item in items:
        if len(batch) == most or (batch and size + item.ByteSize() > _BATCH_BYTES):
            yield batch
            batch, size = [], 0
        batch.append(item)
        size += item.ByteSize()
    if batch:
        yield batch
