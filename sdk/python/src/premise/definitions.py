"""The decorators that make tools, specialists and planners of functions."""

from __future__ import annotations

import inspect
import re
from collections.abc import Callable, Coroutine, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, ClassVar, Generic, NoReturn, Protocol, TypedDict, TypeVar, overload

from typing_extensions import Unpack

from ._convert import Duration, build, duration_ms
from ._generated import wire
from ._json import payload
from ._schemas import JsonSchema, Shape
from ._signature import Signature
from .errors import PremiseError
from .types import Budget, Usage

T = TypeVar("T")
F = TypeVar("F", bound=Callable[..., Any])


class _Options(TypedDict, total=False):
    name: str
    """Default: the function's."""
    version: str
    """A run keeps the version that it began with. Default "1"."""
    description: str
    """Default: the function's docstring."""
    input_schema: JsonSchema
    """In place of the schema of the parameters' hints."""
    slots: int
    """How many of its work orders one worker takes at once. Default: the worker's own setting."""
    credentials: Sequence[str]
    """The credentials that it may read."""


class ToolOptions(_Options, total=False):
    output_schema: JsonSchema
    effect: bool
    """The tool changes the world, so each call passes the gate."""
    idempotent: bool
    """Trying the effect again with the same `ctx.idempotency_key` is harmless."""
    cost: Usage
    """The most that one call costs. It is reserved first, and charged unless the call reports its usage."""
    key: str
    """Names the effect, as in "refund:${args.order}", so that it happens once across all runs."""
    resource: str
    """Names what the effect changes, so that two branches never change it at once."""
    approval: bool | str
    """True, or a condition such as "args.amount > 50". It holds whatever a plan says."""
    compensation: Named
    """The effect that undoes this one. Its input is `args` and `output`."""


class SpecialistOptions(_Options, total=False):
    output_schema: JsonSchema
    tools: Sequence[Named]
    """This and the next three are what it is given when it is run by name. In a plan, the step says."""
    handoffs: Sequence[Named]
    delegates: Sequence[Named]
    budget: Budget


class PlannerOptions(_Options, total=False):
    budget: Budget


@dataclass(frozen=True)
class Found:
    """A reconciler's word that the effect happened, with what it returned."""

    output: object = None


@contextmanager
def _defining(name: object) -> Iterator[None]:
    try:
        yield
    except (ValueError, PremiseError) as error:
        raise PremiseError("config_invalid", f"cannot define {name!r}: {error}") from None


class Definition:
    """Anything that a worker can serve. `function` is the plain function, for unit tests."""

    kind: ClassVar[str]
    _known: ClassVar[frozenset[str]]

    def __init__(self, function: Callable[..., Any], options: Any) -> None:
        self.function = function
        self.name: str = options.get("name", getattr(function, "__name__", function))
        self.version: str = options.get("version", "1")
        self.description: str = options.get("description", inspect.getdoc(function) or "")
        self.slots: int | None = options.get("slots")
        self.credentials: Sequence[str] = options.get("credentials", ())
        self.__doc__ = self.description
        with _defining(self.name):
            self._check(options)
            self.signature = Signature(function, is_agent=self.kind != "tool", input_schema=options.get("input_schema"))
            returns = Any if self.kind == "planner" else self.signature.returns
            self.output = Shape(returns, "serialization", options.get("output_schema"))
            lists = {key: list(options.get(key, ())) for key in ("tools", "handoffs", "delegates")}
            compensation = options.get("compensation")
            named = [compensation, *(each for listed in lists.values() for each in listed)]
            self.references = [each for each in named if isinstance(each, Definition)]
            approval = options.get("approval")
            self.contract = build(
                wire.Contract,
                {key: options.get(key) for key in ("effect", "idempotent", "cost", "key", "resource", "budget")},
                **{key: [name_of(each) for each in listed] for key, listed in lists.items()},
                name=self.name,
                version=self.version,
                kind=self.kind,
                description=self.description,
                input_schema=_schema_bytes(self.input_schema),
                output_schema=_schema_bytes(self.output_schema),
                approval="true" if approval is True else approval or None,
                compensation=compensation and name_of(compensation),
            )

    @property
    def input_schema(self) -> JsonSchema | None:
        return self.signature.input.schema

    @property
    def output_schema(self) -> JsonSchema | None:
        return self.output.schema

    def __repr__(self) -> str:
        return f"<{self.kind} {self.name}>"

    def __call__(self, *args: object, **kwargs: object) -> NoReturn:
        verb = "call" if self.kind == "tool" else "delegate"
        raise TypeError(
            f"calling {self.name} directly would skip the journal and the gate: "
            f"use ctx.{verb}() in an agent, or its .function in a unit test"
        )

    def _check(self, options: Any) -> None:
        if stray := sorted(options.keys() - self._known):
            raise ValueError(f"a {self.kind} has no option {stray[0]}; it has {', '.join(sorted(self._known))}")
        if not isinstance(self.name, str) or not re.fullmatch(r"[A-Za-z][A-Za-z0-9_.-]{0,63}", self.name):
            raise ValueError("a name starts with a letter and has at most 64 letters, digits, dots, dashes and _")
        if not isinstance(self.version, str) or not re.fullmatch(r"[\w.+-]{1,32}", self.version, re.ASCII):
            raise ValueError("a version is a string of at most 32 letters, digits, dots, dashes, pluses and _")
        if self.slots is not None and not (isinstance(self.slots, int) and self.slots > 0):
            raise ValueError("slots is a whole number above 0")
        for key in ("credentials", "tools", "handoffs", "delegates"):
            if isinstance(options.get(key), str | Definition):
                raise ValueError(f"{key} is a list")
        for key in ("key", "resource", "approval", "compensation"):
            if options.get(key) and not options.get("effect"):
                raise ValueError(f"only a tool with effect=True takes {key}")


def _schema_bytes(schema: JsonSchema | None) -> bytes:
    return payload(schema, "the schema") if schema else b""


Named = str | Definition
"""A definition, or its name."""


def name_of(named: Named) -> str:
    if isinstance(named, str | Definition):
        return named if isinstance(named, str) else named.name
    raise PremiseError("input_invalid", f"{named!r} is no name, and has no @tool, @specialist or @planner")


class Tool(Definition, Generic[T]):
    kind = "tool"
    _known = ToolOptions.__optional_keys__
    reconcile: Signature | None = None

    def reconciler(self, *, final_after: Duration | None = None) -> Callable[[F], F]:
        """Decorates a function that looks an effect up by `ctx.idempotency_key`, and returns `Found` or None.

        `final_after` is how long a lost call may still reach the provider. Without it, None settles nothing.
        """

        def decorate(function: F) -> F:
            with _defining(self.name):
                if not self.contract.effect:
                    raise ValueError("only a tool with effect=True takes a reconciler")
                self.reconcile = Signature(function, is_agent=False)
                self.contract.reconciler.SetInParent()
                if final_after is not None:
                    self.contract.reconciler.final_after_ms = duration_ms("final_after", final_after)
            return function

        return decorate


class Specialist(Definition, Generic[T]):
    kind = "specialist"
    _known = SpecialistOptions.__optional_keys__


class Planner(Definition):
    kind = "planner"
    _known = PlannerOptions.__optional_keys__


class _ToolDecorator(Protocol):
    @overload
    def __call__(self, function: Callable[..., Coroutine[Any, Any, T]], /) -> Tool[T]: ...
    @overload
    def __call__(self, function: Callable[..., T], /) -> Tool[T]: ...


class _SpecialistDecorator(Protocol):
    @overload
    def __call__(self, function: Callable[..., Coroutine[Any, Any, T]], /) -> Specialist[T]: ...
    @overload
    def __call__(self, function: Callable[..., T], /) -> Specialist[T]: ...


def _decorate(kind: type[Definition], function: Any, options: Any) -> Any:
    if isinstance(function, str):
        raise PremiseError("config_invalid", f"give the name as a keyword: @{kind.kind}(name={function!r})")
    return (lambda given: kind(given, options)) if function is None else kind(function, options)


@overload
def tool(function: Callable[..., Coroutine[Any, Any, T]], /, **options: Unpack[ToolOptions]) -> Tool[T]: ...
@overload
def tool(function: Callable[..., T], /, **options: Unpack[ToolOptions]) -> Tool[T]: ...
@overload
def tool(**options: Unpack[ToolOptions]) -> _ToolDecorator: ...
def tool(function: Any = None, /, **options: Unpack[ToolOptions]) -> Any:
    """Defines one typed function that plans and specialists can call."""
    return _decorate(Tool, function, options)


@overload
def specialist(
    function: Callable[..., Coroutine[Any, Any, T]], /, **options: Unpack[SpecialistOptions]
) -> Specialist[T]: ...
@overload
def specialist(function: Callable[..., T], /, **options: Unpack[SpecialistOptions]) -> Specialist[T]: ...
@overload
def specialist(**options: Unpack[SpecialistOptions]) -> _SpecialistDecorator: ...
def specialist(function: Any = None, /, **options: Unpack[SpecialistOptions]) -> Any:
    """Defines a worker for whole work orders, which may call the tools that an order allows."""
    return _decorate(Specialist, function, options)


@overload
def planner(function: Callable[..., Any], /, **options: Unpack[PlannerOptions]) -> Planner: ...
@overload
def planner(**options: Unpack[PlannerOptions]) -> Callable[[Callable[..., Any]], Planner]: ...
def planner(function: Any = None, /, **options: Unpack[PlannerOptions]) -> Any:
    """Defines an agent that returns a run's first plan, and another whenever `ctx.repair` is set."""
    return _decorate(Planner, function, options)
