"""An agent's questions and children as the protocol carries them, and their results as it wants them."""

from __future__ import annotations

import json
from collections.abc import Sequence
from typing import Any

from .._convert import Duration, build, duration_ms, to_text
from .._generated import wire
from .._json import payload
from .._runs import Plan, plan_text
from .._schemas import JsonSchema, Mismatch, Shape
from ..definitions import Named, name_of
from ..errors import WorkError, WorkErrorCode
from ..types import Budget

ABSENT: Any = object()
"""The default of an argument for which None is a value."""


def _optional(value: object, what: str) -> bytes:
    return b"" if value is ABSENT else payload(value, what)


def shape_of(hint: object) -> Shape | None:
    try:
        return None if hint is Any else Shape(hint, "validation")
    except ValueError as error:
        raise WorkError(f"returns must be a type that Pydantic knows: {error}", retry=False) from error


def read_as(shape: Shape | None, data: bytes, what: str) -> Any:
    try:
        return shape.read(data) if shape else json.loads(data)
    except Mismatch as error:
        raise WorkError(f"{what} does not meet its schema: {error}", code="output_invalid") from None


def question_of(
    text: str, input: object, schema: JsonSchema | None, expires: Duration | None, default: object
) -> wire.Question:
    if not isinstance(text, str) or not text.strip():
        raise WorkError("a question needs a text", retry=False)
    return wire.Question(
        text=to_text(text),
        input=_optional(input, "the input"),
        schema=_optional(schema or ABSENT, "the schema"),
        expires_ms=0 if expires is None else max(1, duration_ms("expires", expires)),
        default_answer=_optional(default, "the default answer"),
    )


def delegation_of(
    agent: Named | None,
    plan: Plan | None,
    input: object,
    tools: Sequence[Named],
    delegates: Sequence[Named],
    files: Sequence[str],
    budget: Budget | None,
) -> wire.Delegation:
    return build(
        wire.Delegation,
        agent=agent and name_of(agent),
        plan=plan_text(plan),
        input=_optional(input, "the input"),
        tools=[name_of(each) for each in tools],
        delegates=[name_of(each) for each in delegates],
        files=files,
        budget=budget,
    )


def value_of(outcome: dict[str, Any], what: str) -> bytes:
    """The answer or the child's result. Any other outcome is raised, for the agent to catch if it knows a way on."""
    status = outcome["status"]
    if "value" in outcome or status == "succeeded":
        return json.dumps(outcome.get("value")).encode()
    code: WorkErrorCode = "denied" if status in ("denied", "expired") else "child_failed"
    verb = "" if status in ("failed", "expired") else "was "
    raise WorkError(f"{what} {verb}{status}: {outcome.get('reason')}", retry=False, code=code)
