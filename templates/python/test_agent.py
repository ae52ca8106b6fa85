from pathlib import Path

from agent import support


def test_refunds_a_lost_order_once_a_person_approves(client):
    run = client.submit(support, {"order": "lost-17"})
    ask = client.asks.next(run.id)
    assert ask.input == {"order": "lost-17", "amount": 80}
    client.asks.approve(ask.id)
    assert client.wait(run.id).result["refunded"] == 80


def test_pays_nothing_if_the_person_says_no(client):
    run = client.submit(support, {"order": "lost-18"})
    client.asks.deny(client.asks.next(run.id).id)
    assert not client.wait(run.id).effects


def test_abandons_the_plan_for_an_order_that_arrived(client):
    plan = Path(__file__).with_name("plan.yaml").read_text()
    assert client.run(plan=plan, input={"order": "A-17"}).status == "abandoned"
