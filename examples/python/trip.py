import asyncio
from typing import Literal

from pydantic import BaseModel

from premise import AsyncAgentContext, AsyncClient, AsyncWorker, specialist, tool


class Fare(BaseModel):
    city: str
    euros: int


@tool
async def fare(city: str) -> Fare:
    return Fare(city=city, euros=10 * len(city))


# region agent
@specialist(tools=[fare])
async def trip(cities: list[str], ctx: AsyncAgentContext) -> dict[str, str]:
    fares = await asyncio.gather(*(ctx.call(fare, city=city) for city in cities))

    async def compare() -> str:  # Something costly, such as a call of a model
        async with ctx.stream() as text:
            for each in fares:
                text.write(f"{each.city}: {each.euros}\n")
        return min(fares, key=lambda each: each.euros).city

    city = await ctx.journal("compare", compare)
    seat = await ctx.ask(f"Which seat to {city}?", returns=Literal["aisle", "window"])
    return {"city": city, "seat": seat}


# endregion


async def main() -> None:
    async with AsyncWorker(trip), AsyncClient() as client:
        run = await client.submit(trip, {"cities": ["Nice", "Lyon"]})
        if ask := await client.asks.next(run.id):
            await client.asks.answer(ask.id, "window")
        async for event in client.watch(run.id):
            if event.passage:
                print(event.message, end="")
        print((await client.get(run.id)).result)


if __name__ == "__main__":
    asyncio.run(main())
