import json
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from typing import Annotated, Literal

import pytest
from pydantic import BaseModel, Field, field_validator

from premise import AgentContext, AsyncContext, Context, PremiseError, Usage, Worker, specialist, tool
from premise._schemas import Mismatch


class Order(BaseModel):
    id: str
    placed: date

    @field_validator("id")
    @classmethod
    def is_lower(cls, id):
        if id != id.lower():
            raise ValueError("ids are in lower case")
        return id


@dataclass
class Point:
    x: int


def called(definition, input):
    return definition.signature.bind(json.dumps(input).encode(), "the context")()


def test_parameters_become_the_schema_and_the_docstring_the_description():
    @tool
    def ship(
        ctx: Context, order: str, count: Annotated[int, Field(ge=1)] = 1, by: Literal["air", "sea"] = "sea"
    ) -> bool:
        """Ships an order."""
        return (ctx, order, count, by)

    assert (ship.name, ship.description, ship.output_schema) == ("ship", "Ships an order.", {"type": "boolean"})
    assert ship.input_schema["required"] == ["order"]
    assert ship.input_schema["properties"] == {
        "order": {"type": "string"},
        "count": {"type": "integer", "minimum": 1, "default": 1},
        "by": {"type": "string", "enum": ["air", "sea"], "default": "sea"},
    }
    assert called(ship, {"order": "a", "count": 2.0, "stray": 1}) == ("the context", "a", 2, "sea")


@pytest.mark.parametrize(
    ("input", "problem"),
    [
        ({"id": "a"}, "'placed' is a required property"),
        ({"id": 1, "placed": "2030-01-31"}, "/id: 1 is not of type 'string'"),
        ({"id": "A", "placed": "2030-01-31"}, "/id: Value error, ids are in lower case"),
        ({"id": "a", "placed": "soon"}, "/placed: Input should be a valid date"),
        ([], "the value: .* is not of type 'object'"),
    ],
)
def test_a_lone_model_is_the_whole_input(input, problem):
    @tool
    def check(order: Order):
        return order

    assert called(check, {"id": "a", "placed": "2030-01-31"}) == Order(id="a", placed=date(2030, 1, 31))
    with pytest.raises(Mismatch, match=problem):
        called(check, input)


def test_other_ways_to_take_an_input():
    def point(point: Point):
        return point

    def numbers(values: list[int], /):
        return values

    def loose(json: str, model_name: str = Field("m"), tags: list[str] = [], **rest):  # noqa: B006
        tags.append("seen")
        return json, model_name, tags, rest

    assert called(tool(point), {"x": 1}) == Point(1)
    assert called(tool(numbers), [1, 2]) == [1, 2]
    assert called(tool(lambda: 1, name="nothing"), None) == 1
    for _ in range(2):
        assert called(tool(loose), {"json": "\ud800", "more": 2}) == ("\ud800", "m", ["seen"], {"more": 2})


def test_text_is_not_taken_for_a_number():
    @tool
    def pay(amount: float): ...

    with pytest.raises(Mismatch, match="/amount"):
        called(pay, {"amount": "60"})


def test_a_decimal_has_no_pattern_that_the_services_would_refuse():
    @tool
    def price(net: Decimal) -> Decimal: ...

    assert "pattern" not in json.dumps([price.input_schema, price.output_schema])


def plain(): ...
def wants_async(ctx: AsyncContext): ...
async def wants_sync(ctx: Context): ...
def wants_agent(ctx: AgentContext): ...
def spread(*values): ...
def unknown(value: "Missing"): ...  # noqa: F821
def opaque(value: Worker): ...
def lazy():
    yield


@pytest.mark.parametrize(
    ("function", "options", "problem"),
    [
        (plain, {"name": "9 lives"}, "a name starts with a letter"),
        (plain, {"version": 2}, "a version is a string"),
        (plain, {"aproval": True}, "no option aproval"),
        (plain, {"approval": True}, "only a tool with effect=True takes approval"),
        (plain, {"effect": True, "approval": lambda _: True}, "approval must be a string"),
        (plain, {"effect": True, "compensation": plain}, "has no @tool"),
        (plain, {"credentials": "SHOP"}, "credentials is a list"),
        (plain, {"cost": Usage(usd=-1)}, "not an amount of usd"),
        (plain, {"slots": 0}, "slots is a whole number"),
        (plain, {"input_schema": {"type": "text"}}, "'text' is not valid"),
        (wants_async, {}, "of the type Context, not AsyncContext"),
        (wants_sync, {}, "of the type AsyncContext, not Context"),
        (wants_agent, {}, "of the type Context, not AgentContext"),
        (spread, {}, r"\*values has no place"),
        (unknown, {}, "Missing"),
        (opaque, {}, "Worker"),
        (lazy, {}, "a generator cannot be served"),
    ],
)
def test_a_bad_definition_is_refused_with_its_cause(function, options, problem):
    with pytest.raises(PremiseError, match=problem) as raised:
        tool(function, **options)
    assert raised.value.code == "config_invalid"


def test_a_tool_cannot_be_called_past_the_gate():
    with pytest.raises(TypeError, match=r"ctx\.call"):
        tool(plain, effect=True)()


def test_a_worker_serves_what_its_definitions_name_and_refuses_twins():
    undo = tool(plain, name="undo", effect=True)
    agent = specialist(plain, name="agent", tools=[tool(plain, name="do", effect=True, compensation=undo)])
    assert Worker(agent).names == ["agent", "do", "undo"]
    with pytest.raises(PremiseError, match="'undo' is defined twice"):
        Worker(agent, tool(plain, name="undo"))
