"""Checks values against type hints and JSON Schemas."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any, Literal

from jsonschema import Draft202012Validator, SchemaError, ValidationError, exceptions, validators
from pydantic import PydanticUndefinedAnnotation, PydanticUserError, TypeAdapter
from pydantic import ValidationError as PydanticError
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core import core_schema

from ._json import plain

JsonSchema = Mapping[str, Any]


class Mismatch(Exception):
    """A value does not fit. The message names the path and the problem."""


class _Generator(GenerateJsonSchema):
    def field_title_should_be_set(self, schema: object) -> bool:
        return False

    def decimal_schema(self, schema: core_schema.DecimalSchema) -> JsonSchemaValue:
        # Pydantic's pattern looks ahead, which the services' linear matcher cannot do.
        made = super().decimal_schema(schema)
        for branch in made.get("anyOf", [made]):
            branch.pop("pattern", None)
        return made


def _skip(*_: object) -> Iterator[ValidationError]:
    return iter(())


# Pydantic matches the patterns of a hint itself, in linear time.
_HintValidator: Any = validators.extend(Draft202012Validator, {"pattern": _skip})  # type: ignore[no-untyped-call]


class Shape:
    """What a type hint, a JSON Schema or both say of a value. Raises ValueError if either cannot be used."""

    def __init__(self, hint: Any, mode: Literal["validation", "serialization"], schema: JsonSchema | None = None):
        self._is_stated = schema is not None
        try:
            self._adapter: TypeAdapter[Any] | None = None if hint in (Any, object) else TypeAdapter(hint)
            if schema is None and self._adapter:
                schema = self._adapter.json_schema(mode=mode, schema_generator=_Generator)
            elif schema is not None:
                validators.validator_for(schema, Draft202012Validator).check_schema(dict(schema))
        except (PydanticUserError, PydanticUndefinedAnnotation, SchemaError) as error:
            raise ValueError(error.message.split(". Set ")[0]) from error
        self.schema: dict[str, Any] | None = plain(schema)

    @cached_property
    def _validator(self) -> Any:
        if not self._is_stated:
            return _HintValidator(self.schema)
        kind = validators.validator_for(self.schema or {}, Draft202012Validator)
        return kind(self.schema or {}, format_checker=kind.FORMAT_CHECKER)

    def read(self, data: bytes) -> Any:
        """The JSON as an instance of the hint. What the schema refuses is never coerced to fit."""
        if self._adapter and not self._is_stated:
            try:
                return self._adapter.validate_json(data, strict=True)
            except PydanticError:
                pass
        value = json.loads(data)
        self.check(value)
        try:
            return self._adapter.validate_python(value) if self._adapter else value
        except PydanticError as error:
            first = error.errors()[0]
            raise Mismatch(f"{_path(first['loc'])}: {first['msg']}") from None

    def check(self, value: object) -> None:
        error = exceptions.best_match(self._validator.iter_errors(value)) if self.schema else None
        if error:
            raise Mismatch(f"{_path(error.absolute_path)}: {error.message[-400:]}")


def _path(parts: Any) -> str:
    return "".join(f"/{part}" for part in parts)[:200] or "the value"
