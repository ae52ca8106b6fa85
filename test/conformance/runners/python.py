"""Answers the harness with the Python SDK. ../README.md describes the requests and the scripts.

With the argument `async` it uses the async classes. With `sync` the same coroutines never suspend, so each is driven
to its end in a thread with no event loop.
"""

import asyncio
import dataclasses
import inspect
import json
import os
import re
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial, reduce
from pathlib import Path

import premise
from premise import types

IS_ASYNC = sys.argv[1] == "async"
SECONDS = {"expiresMs": "expires", "deadlineMs": "deadline", "finalAfterMs": "final_after", "drainMs": "drain"}
RENAMED = {"defaultAnswer": "default", "pageSize": "limit"}
TYPED = {"cost": types.Usage, "budget": types.Budget}


async def done(value):
    return await value if inspect.isawaitable(value) else value


def drive(coroutine):
    try:
        coroutine.send(None)
    except StopIteration as stop:
        return stop.value
    raise AssertionError("sync code has suspended")


def callable_for(make):
    return make if IS_ASYNC else lambda: drive(make())


def keywords(given):
    """A request's options, as Python spells them."""
    made = {}
    for key, value in given.items():
        if key in SECONDS:
            made[SECONDS[key]] = value / 1000
        else:
            name = RENAMED.get(key) or re.sub("[A-Z]", lambda capital: f"_{capital[0].lower()}", key)
            made[name] = TYPED[key](**value) if key in TYPED else value
    return made


def shown(value):
    """A result, as the cases spell it."""
    if isinstance(value, list):
        return [shown(item) for item in value]
    if isinstance(value, dict):
        return {key: shown(item) for key, item in value.items()}
    if not dataclasses.is_dataclass(value) and not isinstance(value, premise.Context | premise.AsyncContext):
        return value
    public = {key: item for key, item in vars(value).items() if key[0] != "_"}
    made = {re.sub("_(.?)", lambda after: after[1].upper(), key): shown(item) for key, item in public.items()}
    if isinstance(public.get("reason"), types.Reason) and not isinstance(value, premise.Repair):
        made.update(cause=made["reason"], reason=made["reason"]["message"])
    return made


def fill(value, names):
    if isinstance(value, str) and re.match(r"\$[a-z]", value):
        return reduce(lambda inner, key: (inner or {}).get(key), value[1:].split("."), names)
    if isinstance(value, list):
        return [fill(item, names) for item in value]
    return {key: fill(item, names) for key, item in value.items()} if isinstance(value, dict) else value


def told(error):
    return {"code": getattr(error, "code", None), "message": str(error)}


def owned(owner, /, method, **given):
    return getattr(owner, method)(**given)


class Player:
    def __init__(self, ctx, input, folder):
        self.ctx, self.folder = ctx, Path(folder)
        self.names = {"input": input, "context": shown(ctx), "repair": shown(getattr(ctx, "repair", None))}

    async def play(self, script):
        result = None
        for step in script:
            if "when" in step and fill(step["when"][0], self.names) != step["when"][1]:
                continue
            (name,) = step.keys() - {"as", "when", "do"}
            result = shown(await done(self.perform(name, fill(step[name], self.names), step.get("do"))))
            if "as" in step:
                self.names[step["as"]] = result
        return result

    def perform(self, name, given, body):
        ctx = self.ctx
        return {
            "return": lambda: given,
            "note": lambda: self.note(given),
            "call": lambda: ctx.call(given["tool"], given.get("input", {})),
            "journal": lambda: ctx.journal(work=callable_for(partial(self.play, body)), **keywords(given)),
            "ask": lambda: ctx.ask(**keywords(given)),
            "delegate": lambda: ctx.delegate(**keywords(given)),
            "handOff": lambda: ctx.hand_off(**given),
            "escalate": lambda: ctx.escalate(given),
            "sleep": lambda: ctx.sleep(given / 1000),
            "evidence": lambda: ctx.add_evidence(**given),
            "usage": lambda: ctx.add_usage(**given),
            "credential": lambda: ctx.credential(given),
            "cite": lambda: ctx.cite(types.Citation(**given)),
            "uncite": lambda: ctx.uncite(types.Citation(**given)),
            "file": lambda: ctx.files[given].decode(),
            "memory": lambda: owned(ctx.memory(given.pop("scope")), **keywords(given)),
            "beliefs": lambda: owned(ctx.beliefs(given.pop("workspace")), **keywords(given)),
            "together": lambda: self.together(body),
            "try": lambda: self.attempt(body),
            "crash": lambda: self.throw(RuntimeError(given)),
            "fail": lambda: self.throw(premise.WorkError(**given)),
            "stream": lambda: self.stream(given),
            "hold": lambda: self.hold(**given),
        }[name]()

    def note(self, value):
        with (self.folder / "ledger").open("a") as ledger:
            ledger.write(f"{json.dumps(value)}\n")

    def throw(self, error):
        raise error

    def rest(self, seconds):
        return done((asyncio.sleep if IS_ASYNC else time.sleep)(seconds))

    async def attempt(self, body):
        try:
            return await self.play(body)
        except Exception as error:
            return told(error)

    async def together(self, bodies):
        if IS_ASYNC:
            return await asyncio.gather(*map(self.play, bodies))
        with ThreadPoolExecutor(len(bodies)) as pool:
            return list(pool.map(lambda body: drive(self.play(body)), bodies))

    async def stream(self, pieces):
        stream = self.ctx.stream()
        for piece in pieces:
            stream.write(piece)
            await self.rest(0.005)
        await done(stream.end())

    async def hold(self, name, stubborn=False):
        self.note(f"holding {name}")
        try:
            while not (self.folder / name).exists():
                # Async work is not told: its task is cancelled.
                if self.ctx.cancelled and not stubborn and not IS_ASYNC:
                    raise premise.AttemptOver
                await self.rest(0.02)
        except BaseException:
            self.note(f"cancelled {name}")
            raise


def function_of(script, folder, finish=lambda result: result):
    async def run(input, /, ctx):
        return finish(await Player(ctx, input, folder).play(script))

    return run if IS_ASYNC else lambda input, /, ctx: drive(run(input, ctx))


def define(name, folder, script, kind="tool", reconcile=None, final_after=None, **options):
    options = {f"{key}_schema" if key in ("input", "output") else key: value for key, value in options.items()}
    definition = getattr(premise, kind)(function_of(script, folder), name=name, **options)
    if reconcile:
        finding = function_of(reconcile, folder, lambda said: premise.Found(said["output"]) if said["found"] else None)
        definition.reconciler(final_after=final_after)(finding)
    return definition


async def watch(client, **given):
    return [event async for event in client.watch(**given)] if IS_ASYNC else list(client.watch(**given))


CLIENT = {
    "why": lambda client, id: client.why(id),
    "impact": lambda client, **citation: client.impact(types.Citation(**citation)),
    "orders": lambda client, id: client.details.orders(id),
    "asks": lambda client, **given: client.asks.list(**given),
    "approve": lambda client, **given: client.asks.approve(**given),
    "answer": lambda client, **given: client.asks.answer(**given),
    "deny": lambda client, **given: client.asks.deny(**given),
    "putTrigger": lambda client, memory, **given: client.triggers.put(on=types.NewMemories(**memory), **given),
    "trigger": lambda client, **given: owned(client.triggers, **given),
    "createKey": lambda client, **given: client.keys.create(**given),
    "revokeKey": lambda client, id: client.keys.revoke(id),
    "memory": lambda client, scope, **given: owned(client.memory.scope(scope), **given),
    "beliefs": lambda client, workspace, **given: owned(client.beliefs.workspace(workspace), **given),
    "watch": watch,
}
clients, workers = {}, {}
printing = threading.Lock()


def respond(request, connection=None, name=None, given=None, worker=None, definitions=None, folder=None, **options):
    if request == "client":
        key = json.dumps(connection)
        if key not in clients:
            clients[key] = (premise.AsyncClient if IS_ASYNC else premise.Client)(**keywords(connection))
        return CLIENT.get(name, partial(owned, method=name))(clients[key], **keywords(given))
    if request == "serve":
        defined = [define(name, folder, **keywords(each)) for name, each in definitions.items()]
        kind = premise.AsyncWorker if IS_ASYNC else premise.Worker
        workers[worker] = kind(*defined, **keywords(connection | options))
    return getattr(workers[worker], {"serve": "start", "stop": "stop", "stopped": "wait"}[request])()


async def answer(id, **request):
    try:
        fields = {"value": shown(await done(respond(**request)))}
    except Exception as error:
        fields = {"error": told(error)}
    with printing:
        print(json.dumps({"id": id, **fields}, default=str), flush=True)


loop = asyncio.new_event_loop()
threading.Thread(target=loop.run_forever, daemon=True).start()
under_way = []
for line in sys.stdin:
    work = answer(**json.loads(line))
    if IS_ASYNC:
        under_way.append(asyncio.run_coroutine_threadsafe(work, loop))
    else:
        threading.Thread(target=drive, args=(work,), daemon=True).start()
os._exit(0)
