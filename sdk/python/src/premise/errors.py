"""What the client raises, and what tools and agents raise and catch."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal

from .types import Withdrawal

WorkErrorCode = Literal["denied", "budget_exhausted", "child_failed", "output_invalid", "premise_withdrawn"]


class PremiseError(Exception):
    """A failure with a stable `code`, such as "not_found", and a message that names the cause."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(code, message)
        self.code = code
        self.message = message

    def __str__(self) -> str:
        return self.message

    @property
    def retryable(self) -> bool:
        """Whether the same request may succeed if it is sent again."""
        return self.code in ("unavailable", "overloaded")


class WorkError(Exception):
    """Raised by a tool, specialist or planner to say more than a plain exception does.

    With `retry=False`, another attempt would not help. With `happened=False`, an effect is known not to have
    happened: after any other exception its outcome is unknown. An agent's own calls set `code`.
    """

    def __init__(
        self,
        message: str,
        *,
        retry: bool = True,
        happened: Literal[False] | None = None,
        code: WorkErrorCode | None = None,
        withdrawn: Sequence[Withdrawal] = (),
    ) -> None:
        super().__init__(message)
        self.retry = retry
        self.happened = happened
        self.code = code
        self.withdrawn = list(withdrawn)


class AttemptOver(BaseException):
    """Unwinds work whose attempt has ended, or is to go on later. `except Exception` lets it pass."""


def invalid(message: str) -> PremiseError:
    return PremiseError("input_invalid", message)


def has_code(error: BaseException, *codes: str) -> bool:
    return isinstance(error, PremiseError) and error.code in codes
