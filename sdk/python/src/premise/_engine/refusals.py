"""The exceptions for replies that were not the ones hoped for."""

from __future__ import annotations

from .._convert import from_text, views
from .._generated import wire
from ..errors import WorkError
from ..types import Withdrawal
from .allowance import budget_exhausted
from .attempt import Attempt, Ending
from .cited import Cited


def refused(attempt: Attempt, reply: wire.WorkerReply, what: str, cited: Cited) -> BaseException:
    refusal = reply.refusal
    if refusal.kind == wire.REFUSAL_KIND_PLAN_NOT_CURRENT:
        attempt.end(Ending("replaced", "its plan has ended"))
    if attempt.over:
        return attempt.over_error()
    message = from_text(refusal.message)
    if refusal.kind != wire.REFUSAL_KIND_PREMISE_WITHDRAWN:
        return refusal_error(refusal.kind, what, message)
    return WorkError(
        f"{what} was stopped: {message}",
        code="premise_withdrawn",
        happened=False,
        # Another attempt reads again, unless it would get work from the journal that rests on the same.
        retry=not cited.is_kept(each.citation for each in refusal.withdrawn),
        withdrawn=views(Withdrawal, refusal.withdrawn),
    )


def refusal_error(kind: int, what: str, message: str = "") -> WorkError:
    match kind:
        case wire.REFUSAL_KIND_TOOL_NOT_ALLOWED:
            return WorkError(f"the work order does not allow the tool {what}", retry=False)
        case wire.REFUSAL_KIND_BUDGET_EXHAUSTED:
            why = f"too little is left for {what}: {message}" if message else f"no tool call is left for {what}"
            return budget_exhausted(why)
        case wire.REFUSAL_KIND_OUTCOME_UNKNOWN:
            return WorkError(f"an earlier call of {what} has no known outcome")
        case wire.REFUSAL_KIND_DENIED:
            return WorkError(f"{what} was not approved: {message}", retry=False, code="denied")
        case wire.REFUSAL_KIND_INVALID:
            return WorkError(f"{what} was refused: {message}", retry=False)
    return WorkError(f"the manager refused the call of {what}")
