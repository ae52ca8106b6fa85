"""A specialist that forecasts each product's demand with statsforecast."""

import json
import math
import os
from functools import partial
from typing import Annotated, Any
from urllib.parse import quote
from urllib.request import Request, urlopen

import numpy as np
from pydantic import BaseModel, Field
from statsforecast.models import AutoETS

from premise import AgentContext, Context, Found, specialist, tool

SHOP = os.environ.get("SHOP_URL", "http://127.0.0.1:7450")


class Demand(BaseModel):
    product: str
    expected: int
    high: int


def shop(path: str, body: object = None) -> Any:
    data = None if body is None else json.dumps(body).encode()
    with urlopen(Request(f"{SHOP}{path}", data)) as response:
        return json.load(response)


def forecast(product: str, days: int) -> Demand:
    sales = np.array(shop(f"/sales/{quote(product, safe='')}"), dtype=float)
    daily = AutoETS(season_length=7).forecast(y=sales, h=days, level=[90])
    return Demand(product=product, expected=round(daily["mean"].sum()), high=math.ceil(daily["hi-90"].sum()))


@tool(name="shop.publish-forecast", effect=True)
def publish(demand: Demand, ctx: Context) -> dict[str, Any]:
    """Shows a forecast to the shop's staff."""
    return dict(shop(f"/forecasts/{quote(demand.product, safe='')}", {"key": ctx.idempotency_key, **dict(demand)}))


@publish.reconciler(final_after=60)
def find_published(ctx: Context) -> Found | None:
    record = shop(f"/records/{ctx.idempotency_key}")
    return Found(record) if record else None


@specialist(tools=[publish])
def forecaster(products: list[str], days: Annotated[int, Field(ge=1, le=90)], ctx: AgentContext) -> list[Demand]:
    """Forecasts and publishes the demand for each product."""
    demands = []
    for product in products:
        demand = ctx.journal(f"forecast {product}", partial(forecast, product, days), returns=Demand)
        ctx.call(publish, demand)
        demands.append(demand)
    return demands
