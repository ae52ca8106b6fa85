"""Carries a framework's calls to Premise, and their failures back past the framework."""

import asyncio
import inspect
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from typing import Any

from premise import AsyncAgentContext, AttemptOver, Definition, WorkError


class Escape(BaseException):
    """No Exception, so that a framework neither shows it to the model nor tries again."""


@contextmanager
def failures_escape() -> Iterator[None]:
    """Goes around the framework's run, and raises what failed as it was."""
    try:
        yield
    except Escape as escape:
        raise escape.args[0] from None


def gated(ctx: AsyncAgentContext, tool: Definition) -> Callable[..., Awaitable[Any]]:
    """A function that looks like the tool's own, without its `ctx`, and calls it through Premise."""
    parameters = inspect.signature(tool.function, eval_str=True).parameters
    signature = inspect.Signature([each for name, each in parameters.items() if name != "ctx"])

    async def call(*args: Any, **kwargs: Any) -> Any:
        try:
            return await ctx.call(tool.name, signature.bind(*args, **kwargs).arguments)
        except AttemptOver:
            # The agent's task is being cancelled, and OpenAI Agents would log anything else as a fault.
            raise asyncio.CancelledError from None
        except Exception as error:
            if isinstance(error, WorkError) and error.code == "denied":
                return str(error)
            raise Escape(error) from None

    call.__name__, call.__doc__ = tool.name, tool.description
    call.__annotations__ = {name: each.annotation for name, each in signature.parameters.items()}
    call.__dict__["__signature__"] = signature
    return call


async def journaled(ctx: AsyncAgentContext, name: str, ask: Callable[[], Awaitable[Any]]) -> Any:
    """The JSON that `ask` gave, in this attempt or an earlier one."""
    try:
        return await ctx.journal(name, ask)
    except Exception as error:
        raise Escape(error) from None
