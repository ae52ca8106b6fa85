"""What a tool, specialist or planner can do while it works."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, NoReturn, TypeVar, overload

from typing_extensions import Self

from .. import types
from .._context import BaseAgentContext, BaseContext
from .._convert import Duration, build, duration_ms
from .._engine.requests import ABSENT, delegation_of, question_of, read_as, shape_of
from .._engine.user_code import Journaled, async_result_of
from .._generated import wire
from .._json import payload
from .._loop import async_on_loop, network_loop
from .._runs import Plan
from .._schemas import JsonSchema
from ..definitions import Definition, Named, Specialist, Tool, name_of
from .beliefs import AsyncAgentBeliefs
from .memory import AsyncAgentMemory

if TYPE_CHECKING:
    from .._engine.passage import Passage

T = TypeVar("T")


class AsyncTextStream:
    """One text that watchers of the run see as it is written. `write` never waits."""

    def __init__(self, passage: Passage) -> None:
        self._passage = passage

    def write(self, text: str) -> None:
        if not isinstance(text, str):
            raise TypeError(f"a stream takes str, not {type(text).__name__}")
        network_loop().call_soon_threadsafe(self._passage.write, text)

    async def end(self) -> None:
        """Returns once all of it is in the log, or the attempt is over."""
        await async_on_loop(self._passage.end())

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.end()


class AsyncContext(BaseContext):
    """The context of a tool."""

    async def wait_cancelled(self, timeout: Duration | None = None) -> bool:
        """Waits until the attempt is over, or for `timeout`, and says whether it is over."""
        seconds = None if timeout is None else duration_ms("timeout", timeout) / 1000
        await async_on_loop(self._execution.attempt.pause(seconds))
        return self.cancelled

    def memory(self, scope: str, *, cite: bool = True) -> AsyncAgentMemory:
        """A scope of memory, with an agent's rights and this run's subject. Each record that is read is cited."""
        call = self._execution.services(self._definition, scope, cite).memory
        return AsyncAgentMemory(call, scope, self._cite_records) if cite else AsyncAgentMemory(call, scope)

    def beliefs(self, workspace: str, *, cite: bool = True) -> AsyncAgentBeliefs:
        """A graph of hypotheses, in which this work reports under its own name. Each conclusion read is cited."""
        return AsyncAgentBeliefs(self._execution.services(self._definition, workspace, cite).beliefs, workspace)


class AsyncAgentContext(AsyncContext, BaseAgentContext):
    """The context of a specialist or a planner. A later attempt gets finished calls from the journal."""

    @overload
    async def call(self, tool: Tool[T], input: object = ..., /, **arguments: object) -> T: ...
    @overload
    async def call(self, tool: str, input: object = ..., /, **arguments: object) -> Any: ...
    async def call(self, tool: Named, input: object = ABSENT, /, **arguments: object) -> Any:
        """Calls a tool that the work order allows and this worker has, with keywords or with its whole input.

        Given the tool and not its name, it returns the type of the tool's hint.
        """
        if arguments and input is not ABSENT:
            raise TypeError("give a tool its whole input or keywords, and not both")
        if input is ABSENT:
            input = tool.signature.input_of(arguments) if isinstance(tool, Definition) else arguments
        data = payload(input, f"the input of {name_of(tool)}")
        output = await async_on_loop(self._execution.call(tool, data))
        shape = tool.output if isinstance(tool, Definition) else None
        return None if output is None else read_as(shape, output, f"the output of {name_of(tool)}")

    @overload
    async def journal(
        self,
        name: str,
        work: Callable[[], object],
        *,
        returns: type[T],
        cost: types.Usage | None = ...,
        versions: types.Versions | None = ...,
    ) -> T: ...
    @overload
    async def journal(
        self,
        name: str,
        work: Callable[[], object],
        *,
        cost: types.Usage | None = ...,
        versions: types.Versions | None = ...,
    ) -> Any: ...
    async def journal(
        self,
        name: str,
        work: Callable[[], object],
        *,
        returns: Any = Any,
        cost: types.Usage | None = None,
        versions: types.Versions | None = None,
    ) -> Any:
        """Runs something costly, such as a model call, and records its result as JSON. `cost` is reserved first."""
        shape = shape_of(returns)
        amount = build(wire.Usage, cost) if cost else None
        parts = build(wire.Versions, versions) if versions else None
        with Journaled(lambda run: self._execution.journal(name, run, amount, parts)) as journaled:
            if await async_on_loop(journaled.begin()):
                with journaled.running():
                    journaled.give(await async_result_of(work))
            return read_as(shape, await async_on_loop(journaled.end()), f"the result of {name}")

    def stream(self) -> AsyncTextStream:
        """Begins a text for watchers. Begin it inside `journal`, or a replay shows it again."""
        return AsyncTextStream(self._execution.passage())

    async def sleep(self, duration: Duration) -> None:
        """Frees the slot. The work starts again afterwards, on any worker, and passes this point."""
        await async_on_loop(self._execution.sleep(duration_ms("a sleep", duration)))

    @overload
    async def ask(
        self, text: str, *, returns: type[T], input: object = ..., expires: Duration | None = ..., default: T = ...
    ) -> T: ...
    @overload
    async def ask(
        self,
        text: str,
        *,
        returns: object = ...,
        schema: JsonSchema | None = ...,
        input: object = ...,
        expires: Duration | None = ...,
        default: object = ...,
    ) -> Any: ...
    async def ask(
        self,
        text: str,
        *,
        returns: object = Any,
        schema: JsonSchema | None = None,
        input: object = ABSENT,
        expires: Duration | None = None,
        default: object = ABSENT,
    ) -> Any:
        """Returns a person's answer, or `default` if the question expires. The slot is free meanwhile."""
        shape = shape_of(returns)
        question = question_of(text, input, schema or (shape.schema if shape else None), expires, default)
        return read_as(shape, await async_on_loop(self._execution.ask(question)), "the answer")

    @overload
    async def delegate(
        self,
        agent: Specialist[T],
        input: object = ...,
        *,
        tools: Sequence[Named] = ...,
        delegates: Sequence[Named] = ...,
        files: Sequence[str] = ...,
        budget: types.Budget | None = ...,
    ) -> T: ...
    @overload
    async def delegate(
        self,
        agent: Named | None = ...,
        input: object = ...,
        *,
        plan: Plan | None = ...,
        tools: Sequence[Named] = ...,
        delegates: Sequence[Named] = ...,
        files: Sequence[str] = ...,
        budget: types.Budget | None = ...,
    ) -> Any: ...
    async def delegate(
        self,
        agent: Named | None = None,
        input: object = ABSENT,
        *,
        plan: Plan | None = None,
        tools: Sequence[Named] = (),
        delegates: Sequence[Named] = (),
        files: Sequence[str] = (),
        budget: types.Budget | None = None,
    ) -> Any:
        """Returns the result of a child, which gets only what is named here. The slot is free meanwhile."""
        delegation = delegation_of(agent, plan, input, tools, delegates, files, budget)
        result = await async_on_loop(self._execution.delegate(delegation, plan))
        return read_as(agent.output if isinstance(agent, Definition) else None, result, "the child's result")

    async def hand_off(self, to: Named, input: object = ABSENT, *, note: str = "") -> NoReturn:
        """Ends this specialist's part. The receiver's result is the step's."""
        data = payload({} if input is ABSENT else input, "the input")
        raise await async_on_loop(self._execution.pass_on(name_of(to) or '""', data, note))

    async def escalate(self, note: str, input: object = ABSENT) -> NoReturn:
        """Ends this specialist's part. A person is shown the note and the input, and gives the step's result."""
        data = self._execution.order.input if input is ABSENT else payload(input, "the input")
        raise await async_on_loop(self._execution.pass_on("", data, note))
