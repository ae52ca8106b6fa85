from premise import AgentContext, Client, Context, Worker, specialist, tool


@tool(effect=True, approval="args.amount > 50")
def refund(order_id: str, amount: float, ctx: Context) -> str:
    """Pays an order back."""
    # Give ctx.idempotency_key to your payment provider here.
    return f"refunded {amount:.2f} for order {order_id}"


@specialist(tools=[refund])
def support(order_id: str, amount: float, ctx: AgentContext) -> str:
    """Resolves a complaint about an order."""
    return ctx.call(refund, order_id=order_id, amount=amount)


if __name__ == "__main__":
    with Worker(support), Client() as client:
        run = client.submit(support, {"order_id": "A-17", "amount": 80})
        while ask := client.asks.next(run.id):
            print("approving", ask.tool, ask.input)
            client.asks.approve(ask.id)
        print(client.wait(run.id).result)
