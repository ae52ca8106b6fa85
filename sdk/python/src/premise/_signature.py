"""Reads a function's parameters as its input, and finds the one that takes its context."""

from __future__ import annotations

import copy
import dataclasses
import inspect
import json
import typing
from collections.abc import Callable
from functools import partial
from inspect import Parameter
from typing import Any

from pydantic import BaseModel
from typing_extensions import is_typeddict

from ._context import BaseContext
from ._schemas import JsonSchema, Shape


class Signature:
    """Raises ValueError for a function that cannot be served."""

    def __init__(self, function: Callable[..., Any], *, is_agent: bool, input_schema: JsonSchema | None = None) -> None:
        if not callable(function):
            raise ValueError("the decorator goes on a function, and its options are keywords, as in name=")
        inner = inspect.unwrap(function)
        if inspect.isgeneratorfunction(inner) or inspect.isasyncgenfunction(inner):
            raise ValueError("a generator cannot be served: return the result, and send text with ctx.stream()")
        self.function = function
        self.is_async = inspect.iscoroutinefunction(function) or inspect.iscoroutinefunction(inner)
        try:
            self._hints = typing.get_type_hints(function, include_extras=True)
        except (NameError, TypeError) as error:
            raise ValueError(f"its type hints cannot be read: {error}") from error
        self.returns = self._hints.get("return", Any)
        self._parameters = list(inspect.signature(function).parameters.values())
        self._context = next((each for each in self._parameters if self._is_context(each, is_agent)), None)
        inputs = [each for each in self._parameters if each is not self._context]
        self._whole = inputs[0] if len(inputs) == 1 and self._takes_whole(inputs[0]) else None
        hint = self._hint(self._whole) if self._whole else self._record(inputs)
        self.input = Shape(hint, "validation", input_schema)

    def bind(self, data: bytes, context: BaseContext) -> Callable[[], Any]:
        """The call with that JSON as its input. Raises Mismatch if it does not fit."""
        value = self.input.read(data)
        positional, named = [], {}
        for parameter in self._parameters:
            if parameter.kind is Parameter.VAR_KEYWORD:
                own = {each.name for each in self._parameters if each is not parameter}
                named.update({key: item for key, item in json.loads(data).items() if key not in own})
                continue
            if parameter is self._context:
                argument = context
            else:
                argument = value if parameter is self._whole else getattr(value, parameter.name)
            if parameter.kind is Parameter.POSITIONAL_ONLY:
                positional.append(argument)
            else:
                named[parameter.name] = argument
        return partial(self.function, *positional, **named)

    def input_of(self, arguments: dict[str, object]) -> object:
        """The input for a call with keywords. A model that is the whole input may be given by its parameter's name."""
        if self._whole and arguments.keys() == {self._whole.name}:
            hint, value = self._hint(self._whole), arguments[self._whole.name]
            if hint in type(value).__mro__:
                return value
        return arguments

    def _hint(self, parameter: Parameter) -> Any:
        return self._hints.get(parameter.name, Any)

    def _is_context(self, parameter: Parameter, is_agent: bool) -> bool:
        hint = self._hint(parameter)
        if parameter.name not in self._hints:
            return parameter.name in ("ctx", "context")
        if typing.get_origin(hint) or not (isinstance(hint, type) and issubclass(hint, BaseContext)):
            return False
        is_async = inspect.iscoroutinefunction(getattr(hint, "wait_cancelled", None))
        if is_async != self.is_async or (hasattr(hint, "call") and not is_agent):
            wanted = f"{'Async' if self.is_async else ''}{'Agent' if is_agent else ''}Context"
            raise ValueError(f"its parameter {parameter.name} must be of the type {wanted}, not {hint.__name__}")
        return True

    def _takes_whole(self, parameter: Parameter) -> bool:
        hint = self._hint(parameter)
        if parameter.kind is not Parameter.POSITIONAL_OR_KEYWORD:
            return parameter.kind is Parameter.POSITIONAL_ONLY
        if typing.get_origin(hint) or not isinstance(hint, type):
            return False
        return issubclass(hint, BaseModel) or dataclasses.is_dataclass(hint) or is_typeddict(hint)

    def _record(self, parameters: list[Parameter]) -> Any:
        fields: list[tuple[str, Any, Any]] = []
        for parameter in parameters:
            default = parameter.default
            if parameter.kind is Parameter.VAR_POSITIONAL:
                raise ValueError(f"*{parameter.name} has no place in an input, whose fields have names")
            if parameter.kind is Parameter.VAR_KEYWORD:
                continue
            if default is Parameter.empty:
                field = dataclasses.field()
            elif type(default).__hash__ is None:
                field = dataclasses.field(default_factory=partial(copy.deepcopy, default))
            else:
                field = dataclasses.field(default=default)
            fields.append((parameter.name, self._hint(parameter), field))
        return dataclasses.make_dataclass("Input", fields, kw_only=True) if parameters else Any
