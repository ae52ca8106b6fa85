"""What one attempt has spent of its order's budget."""

from __future__ import annotations

from collections.abc import Callable

from .._generated import wire
from ..errors import WorkError


def budget_exhausted(message: str) -> WorkError:
    return WorkError(message, retry=False, code="budget_exhausted")


class Allowance:
    """Stops a call early that the manager would refuse anyway. Where it cannot tell, it counts less."""

    def __init__(self, assignment: wire.Assignment) -> None:
        self._budget = assignment.order.budget
        self._spent = wire.Usage()
        self._unreported = wire.Usage()
        self._tool_calls = assignment.tool_calls_used
        # Calls of earlier attempts that have not been replayed. Any may be an effect that is to be tried again.
        self._unexplained = assignment.tool_calls_used
        self._granted: set[str] = set()

    def add_usage(self, usage: wire.Usage, metered: wire.Usage | None = None) -> None:
        """What a meter has counted goes to the manager with its own call, and anything else with the next request."""
        for total in (self._spent, self._unreported if metered is None else metered):
            total.tokens += usage.tokens
            total.micro_usd += usage.micro_usd

    def take_usage(self) -> wire.Usage | None:
        usage, self._unreported = self._unreported, wire.Usage()
        return usage if usage.tokens or usage.micro_usd else None

    def check_spending(self) -> None:
        spent, budget = self._spent, self._budget
        if budget.HasField("tokens") and spent.tokens > budget.tokens:
            raise budget_exhausted(f"it used {spent.tokens} tokens of {budget.tokens}")
        if budget.HasField("micro_usd") and spent.micro_usd > budget.micro_usd:
            raise budget_exhausted(f"it spent ${spent.micro_usd / 1e6:g} of ${budget.micro_usd / 1e6:g}")

    def admit_read(self) -> bool:
        """Counts a read-only call, unless none is left."""
        if self._budget.HasField("steps") and self._tool_calls >= self._budget.steps:
            return False
        self._tool_calls += 1
        return True

    def replayed(self) -> None:
        self._unexplained -= 1

    def granted(self, key: str) -> Callable[[], None]:
        """All the tries of an effect are one call. The result takes the count back, for a try that did not happen."""
        if key in self._granted:
            return lambda: None
        self._granted.add(key)
        self._unexplained -= 1
        if self._unexplained >= 0:
            return lambda: None
        self._tool_calls += 1

        def uncount() -> None:
            self._granted.discard(key)
            self._tool_calls -= 1

        return uncount


class Meter:
    """What one call with a reservation says that it cost."""

    def __init__(self, allowance: Allowance) -> None:
        self._allowance = allowance
        self._reported: wire.Usage | None = None
        self._closed = False

    def add_usage(self, usage: wire.Usage) -> None:
        if not self._closed and self._reported is None:
            self._reported = wire.Usage()
        self._allowance.add_usage(usage, None if self._closed else self._reported)

    def close(self) -> wire.Usage | None:
        """None if the call said nothing."""
        self._closed = True
        return self._reported
