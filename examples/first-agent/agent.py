from premise import AgentContext, specialist, tool


@tool(effect=True, approval="args.amount > 50")
def refund(order: str, amount: float) -> str:
    return f"refunded {amount:g} for {order}"


@specialist(tools=[refund])
def support(order: str, amount: float, ctx: AgentContext) -> str:
    return ctx.call(refund, order=order, amount=amount)
