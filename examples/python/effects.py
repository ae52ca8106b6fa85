from datetime import timedelta

from premise import Client, Context, Found, Worker, WorkError, tool

bookings: dict[str, str] = {}  # Stands for a hotel's own records


# region effects
@tool(effect=True)
def unbook(output: str) -> None:
    del bookings[output]


@tool(effect=True, compensation=unbook)
def book(city: str, ctx: Context) -> str:
    bookings[ctx.idempotency_key] = city
    return ctx.idempotency_key


@book.reconciler(final_after=timedelta(minutes=10))
def find_booking(ctx: Context) -> Found | None:
    return Found(ctx.idempotency_key) if ctx.idempotency_key in bookings else None


@tool(effect=True)
def fly() -> None:
    raise WorkError("the flight is full", retry=False, happened=False)


# endregion

PLAN = """
goal: Go to Nice
steps:
  - { id: hotel, tool: book, input: { city: Nice } }
  - { id: flight, tool: fly, needs: [hotel] }
"""

if __name__ == "__main__":
    with Worker(book, fly), Client() as client:
        run = client.run(plan=PLAN)
        print(run.status, [effect.status for effect in run.effects], bookings)
