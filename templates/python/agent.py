from pydantic import BaseModel

from premise import AgentContext, Context, specialist, tool


class Order(BaseModel):
    status: str
    total: float


class Refund(BaseModel):
    refunded: float
    reference: str | None = None


@tool
def look_up(order: str) -> Order:
    """Gives the status and the total of an order."""
    return Order(status="lost" if order.startswith("lost-") else "delivered", total=80)


@tool(effect=True, approval="args.amount > 50")
def refund(order: str, amount: float, ctx: Context) -> Refund:
    """Pays an order back."""
    # Call your payment provider here, and give it the key, which is the same for every try of this call.
    return Refund(refunded=amount, reference=ctx.idempotency_key)


@specialist(tools=[look_up, refund])
def support(order: str, ctx: AgentContext) -> Refund:
    """Refunds an order that never arrived."""
    found = ctx.call(look_up, order=order)
    if found.status != "lost":
        return Refund(refunded=0)
    return ctx.call(refund, order=order, amount=found.total)
