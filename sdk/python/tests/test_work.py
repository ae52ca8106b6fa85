"""What only Python has. The conformance suite covers what both SDKs share."""

import asyncio
import socket
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import date, datetime, timedelta, timezone
from decimal import Decimal

import pytest
from pydantic import BaseModel

from premise import (
    AgentContext,
    AsyncAgentContext,
    AsyncClient,
    AsyncWorker,
    Client,
    PremiseError,
    Worker,
    specialist,
    tool,
    types,
)


class Quote(BaseModel):
    price: Decimal
    until: date


QUOTE = Quote(price=Decimal("9.90"), until=date(2030, 1, 31))


@tool
async def quote(product: str) -> Quote:
    return QUOTE


def once(name):
    return {"goal": "One try", "steps": [{"id": "only", "tool": name, "retries": 0}], "result": "${steps.only}"}


def test_calls_answers_and_journaled_work_have_their_types_also_in_a_replay(client):
    seen = []

    @specialist(tools=[quote])
    def buyer(ctx: AgentContext) -> Quote:
        thread = threading.get_ident()
        seen.append(ctx.call(quote, product="tea"))
        seen.append(ctx.journal("think", lambda: threading.get_ident() == thread and QUOTE, returns=Quote))
        try:
            return ctx.ask("Which quote?", returns=Quote)
        except Exception:
            seen.append("a wait was caught")
            raise

    with Worker(buyer):
        run = client.submit(buyer)
        ask = client.asks.next(run.id)
        with pytest.raises(PremiseError, match="until"):
            client.asks.answer(ask.id, {"price": "1"})
        client.asks.answer(ask.id, QUOTE)
        assert client.asks.next(run.id) is None
        assert client.get(run.id).result == {"price": "9.90", "until": "2030-01-31"}
    assert seen == [QUOTE] * 4


def test_a_model_is_given_whole_by_its_fields_or_by_its_parameter(client):
    @tool
    def price(offer: Quote) -> Decimal:
        return offer.price

    @specialist(tools=[price])
    def buyer(ctx: AgentContext) -> Decimal:
        return ctx.call(price, QUOTE) + ctx.call(price, **dict(QUOTE)) + ctx.call(price, offer=QUOTE)

    with Worker(buyer):
        assert client.run(buyer).result == "29.70"


def test_async_work_runs_on_the_loop_that_started_the_worker(client):
    async def main():
        loop = asyncio.get_running_loop()

        @tool
        def blocking() -> bool:
            return threading.current_thread() is not threading.main_thread()

        @specialist(tools=[blocking])
        async def agent(ctx: AsyncAgentContext) -> list[bool]:
            return [asyncio.get_running_loop() is loop, await ctx.call(blocking)]

        async with AsyncWorker(agent), AsyncClient() as client:
            return await client.run(agent)

    assert asyncio.run(main()).result == [True, True]


def test_an_effect_is_recorded_though_its_caller_stops_waiting(client):
    began, go_on = threading.Event(), threading.Event()

    @tool(effect=True)
    async def pay() -> str:
        began.set()
        await asyncio.to_thread(go_on.wait)
        return "paid"

    @specialist(tools=[pay])
    async def impatient(ctx: AsyncAgentContext) -> str:
        call = asyncio.create_task(ctx.call(pay))
        await asyncio.to_thread(began.wait)
        call.cancel()
        asyncio.get_running_loop().call_later(0.2, go_on.set)
        return "left"

    with Worker(impatient):
        run = client.run(impatient)
    assert (run.result, [effect.status for effect in run.effects]) == ("left", ["happened"])


def exits():
    sys.exit(3)


async def exits_async():
    sys.exit(3)


def stops():
    next(iter(()))


async def cancels_itself():
    raise asyncio.CancelledError


def returns_no_json():
    return object()


def misses_a_key():
    return {}["total"]


@pytest.mark.parametrize(
    ("function", "said"),
    [
        (exits, "SystemExit: 3"),
        (exits_async, "SystemExit: 3"),
        (stops, "StopIteration"),
        (cancels_itself, "CancelledError"),
        (returns_no_json, "cannot be written as JSON"),
        (misses_a_key, "KeyError: 'total'"),
    ],
)
def test_any_exception_fails_only_its_attempt(client, function, said):
    with Worker(tool(function), quote):
        assert said in client.run(plan=once(function.__name__), timeout=60).reason.message
        assert client.run(quote, {"product": "tea"}, timeout=60).status == "succeeded"


def test_an_effect_whose_output_is_no_json_has_still_happened(client):
    with Worker(tool(returns_no_json, effect=True)):
        run = client.run(plan=once("returns_no_json"))
    assert [effect.status for effect in run.effects] == ["happened"]


def test_a_payload_at_the_limit_goes_both_ways(client):
    text = "x" * (2**23 - 2)
    with Worker(tool(lambda text, /: text, name="echo")):
        assert client.run("echo", text).result == text
        with pytest.raises(PremiseError, match="the limit is 8 MiB"):
            client.run("echo", f"{text}x")


def test_a_wait_can_time_out_and_ends_with_its_client(client):
    run = client.submit(plan={"goal": "Wait", "steps": [{"id": "a", "waitFor": "never"}]})
    with pytest.raises(TimeoutError):
        client.wait(run.id, timeout=0.1)
    events = client.watch(run.id)
    assert next(events).number == 1
    with ThreadPoolExecutor() as pool:
        waits = [pool.submit(client.wait, run.id), pool.submit(list, events)]
        threading.Timer(0.3, client.close).start()
        assert [wait.exception(60).code for wait in waits] == ["unavailable"] * 2


def test_a_gateway_that_never_answers_is_named():
    with socket.create_server(("127.0.0.1", 0)) as silent:
        server = f"127.0.0.1:{silent.getsockname()[1]}"
        for begin in (Client(server).agents, Worker(quote, server=server).start):
            with pytest.raises(PremiseError, match=f"no Premise gateway answers at {server}"):
                begin()


def test_a_refusal_keeps_its_code_when_it_crosses_the_hello(server):
    def start(_):
        with pytest.raises(PremiseError) as raised:
            Worker(quote, server=server, api_key="not-a-key").start()
        return raised.value.code

    with ThreadPoolExecutor(8) as pool:
        assert set(pool.map(start, range(200))) == {"unauthenticated"}


def test_the_rest_of_memory(client):
    scope = client.memory.scope("plant")
    policy = types.MemoryPolicy(window_size=2, classes=[types.ClassPolicy(class_="working", ttl=timedelta(hours=1))])
    assert scope.set_policy(policy).policy.window_size == 2
    drafts = [types.MemoryDraft(id=f"n{n}", text=f"Note {n}", class_="working") for n in range(300)]
    outcomes = [each.outcome for each in scope.remember_all([*drafts, {"text": "Likes tea", "class_": "user"}])]
    assert outcomes == ["added"] * 300 + ["refused"]
    assert [record.id for record in scope.window().records] == ["n298", "n299"]
    scope.archive("n299")
    assert "n299" not in [record.id for record in scope.window().records]

    scope.set_consent("ann", True)
    for id, settle, status in [("a", scope.promote, "current"), ("b", scope.reject, "withdrawn")]:
        assert scope.remember(f"Likes {id}", id=id, class_="user", subject="ann", origin="model").status == "candidate"
        assert settle(id).changes[0].status == status
    assert client.memory.erase("ann").records == 2

    now = datetime.now(timezone.utc)
    readings = [types.Reading(series="pump", time=now - timedelta(minutes=n), values={"bar": n % 3}) for n in range(90)]
    assert (scope.add_readings(readings).added, scope.add_readings(readings).repeated) == (90, 90)
    assert scope.similar(readings[0], k=1).results[0].values == {"bar": 0}
    assert scope.compact().scope == "plant"
    assert client.memory.scopes() == {"plant": scope.embedded().records}


def test_a_stale_record_is_read_again(client, eventually):
    scope = client.memory.scope("prices")
    for id in ("tea", "rum", "gin"):
        scope.remember(f"Price of {id}: 3", id=id, source=types.MemorySource(uri=id, max_age=timedelta(milliseconds=1)))
    eventually(lambda: all(record.stale for record in scope.recall("price").results))
    found = scope.recall("price", refresh=lambda record: {"tea": "Price of tea: 4", "rum": True}[record.id])
    assert sorted(record.text for record in found.results) == ["Price of gin: 3", "Price of rum: 3", "Price of tea: 4"]
    assert [note for note in found.notes if "refreshed" in note] == ["'gin' was not refreshed: KeyError: 'gin'"]
    assert scope.get("rum").checked_at > scope.get("gin").checked_at


def test_the_rest_of_beliefs(client):
    lab = client.beliefs.workspace("lab")
    drafts = [types.HypothesisDraft(id="a", group="g"), {"id": "b", "group": "g"}]
    assert lab.add_all(drafts, groups=[types.GroupDraft(id="g", closed=True)]).added == 2
    lab.configure(policy="upper_bound")
    assert {entry.hypothesis for entry in lab.frontier().entries} == {"a", "b"}
    experiment = lab.next(reporter="me", ttl=timedelta(minutes=1)).experiment
    assert lab.renew(experiment).expires_at >= experiment.expires_at
    lab.release(experiment)
    with pytest.raises(PremiseError, match="result 1: the score must be a number"):
        lab.report_all([{"hypothesis": "a"}])
    lab.report("a", 0)
    assert [each.id for each in lab.list(statuses=["VERIFIED"])] == ["b"]
    assert lab.explain("b").grounds[0].hypothesis.reason == "deduced"
    assert lab.describe().policy == "upper_bound"
    assert lab.narrative().entries and lab.activity()
    assert client.beliefs.workspace("copy").import_(lab.export()).hypotheses == 2
    assert client.beliefs.workspaces() == ["copy", "lab"]


def test_a_search_finds_the_setting_that_works_despite_a_fault(client):
    tried = []

    def probe(assignment, depth):
        tried.append(assignment)
        if len(tried) == 1:
            raise OSError("the rig is off")
        return float(assignment.items() <= {"flag": "b", "mode": "y"}.items())

    questions = {"flag": {"answers": ["a", "b", "c"]}, "mode": {"answers": ["x", "y"]}}
    file = {"questions": questions, "goal": {"combine": ["flag", "mode"]}}
    found = client.beliefs.workspace("lab").search(file, probe, parallel=2, seed=1)
    assert (found.idle, found.search.assignment) == ("goals_reached", {"flag": "b", "mode": "y"})


def test_triggers_details_and_keys(client, offered):
    with Worker(quote):
        assert client.triggers.put("hook", types.Webhook(auth="bearer"), agent=quote).secret
        client.triggers.put("daily", types.Schedule(cron="0 9 * * *"), agent=quote, input={"product": "tea"})
        assert client.triggers.pause("daily").next_firing_at is None
        assert client.triggers.resume("daily").next_firing_at.hour == 9
        assert [(each.name, each.source) for each in client.triggers.list()] == [
            ("daily", "schedule"),
            ("hook", "webhook"),
        ]

    with Worker(specialist(lambda ctx: ctx.call(quote, product="tea"), name="buyer", tools=[quote])):
        run = client.run("buyer")
    (order,) = client.details.orders(run.id)
    (call,) = client.details.order(run.id, order.number).calls
    assert client.details.call(run.id, order.number, call.number).output == run.steps["main"].output
    assert client.details.plan(run.id).steps[0].assignee == "buyer"
    client.remove_agent("buyer")
    assert offered() == ["quote"]

    key = client.keys.create("screen", roles=["reader"])
    with Client(api_key=lambda: key.secret) as screen:
        assert screen.keys.caller().roles == ["reader"]
    assert [each.name for each in client.keys.list()] == ["tests", "screen"]
