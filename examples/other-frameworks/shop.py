from premise import Context, tool


@tool
def look_up(order: str) -> dict[str, str | float]:
    """Gives an order's status and total."""
    print("looked up", order, flush=True)
    return {"status": "lost", "total": 80}


@tool(effect=True, approval="args.amount > 50")
def refund(order: str, amount: float, ctx: Context) -> str:
    """Pays an order back."""
    if order.startswith("offline"):  # To try an unknown outcome
        raise ConnectionError("the payment provider did not answer")
    print("refunded", order, ctx.idempotency_key, flush=True)
    return f"refunded {amount:g} for {order}"
