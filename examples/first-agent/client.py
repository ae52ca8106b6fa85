from premise import Client

with Client() as client:
    run = client.run("support", {"order": "B-2", "amount": 20}, key="ticket-2")
    print(run.status, run.result)
