// Answers the harness with the TypeScript SDK. ../README.md describes the requests and the scripts.
import { appendFileSync, existsSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { Client, planner, serve, specialist, tool, WorkError } from 'premise';
import { parseResult, stringifyJson } from '#lib/contracts/json.js';

function fill(value, names) {
  if (typeof value === 'string' && /^\$[a-z]/.test(value)) {
    return value
      .slice(1)
      .split('.')
      .reduce((inner, key) => inner?.[key] ?? null, names);
  }
  if (value === null || typeof value !== 'object') return value;
  if (Array.isArray(value)) return value.map((item) => fill(item, names));
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, fill(item, names)]));
}

const MEMORY = {
  remember: (scope, draft) => scope.remember(draft),
  get: (scope, { id }) => scope.get(id),
  history: (scope, { id }) => scope.history(id),
  recall: (scope, { query, ...options }) => scope.recall(query, options),
  correct: (scope, { id, text }) => scope.correct(id, text),
  forget: (scope, { id }) => scope.forget(id),
};
const BELIEFS = {
  add: (workspace, draft) => workspace.add(draft),
  report: (workspace, draft) => workspace.report(draft),
  get: (workspace, { id }) => workspace.get(id),
  next: (workspace, taker) => workspace.next(taker),
  retract: (workspace, named) => workspace.retract(named),
};

async function play(script, context, names, folder) {
  const note = (value) => appendFileSync(join(folder, 'ledger'), `${stringifyJson(value)}\n`);
  const inner = (body) => play(body, context, names, folder);
  const operations = {
    return: (value) => value,
    note,
    call: ({ tool: name, input = {} }) => context.call(name, input),
    journal: ({ name, cost }, body) => context.journal(name, () => inner(body), { cost }),
    ask: (question) => context.ask(question),
    delegate: (child) => context.delegate(child),
    handOff: ({ to, input, note: why }) => context.handOff(to, input, why),
    escalate: (why) => context.escalate(why),
    sleep: (ms) => context.sleep(ms),
    evidence: (item) => context.addEvidence(item),
    usage: (cost) => context.addUsage(cost),
    credential: (name) => context.credential(name),
    cite: (citation) => context.cite([citation]),
    uncite: (citation) => context.uncite([citation]),
    file: (name) => Buffer.from(context.files.get(name)).toString(),
    memory: ({ scope, method, ...given }) => MEMORY[method](context.memory(scope), given),
    beliefs: ({ workspace, method, ...given }) => BELIEFS[method](context.beliefs(workspace), given),
    together: (_, bodies) => Promise.all(bodies.map(inner)),
    try: (_, body) => inner(body).catch((error) => (error.name === 'AbortError' ? Promise.reject(error) : told(error))),
    crash: (message) => Promise.reject(new Error(message)),
    fail: ({ message, ...options }) => Promise.reject(new WorkError(message, options)),
    async stream(pieces) {
      const stream = context.stream();
      for (const piece of pieces) await sleep(5, stream.write(piece));
      await stream.end();
    },
    async hold({ name, stubborn }) {
      note(`holding ${name}`);
      for (; !existsSync(join(folder, name)); await sleep(20)) {
        if (stubborn || !context.signal.aborted) continue;
        note(`cancelled ${name}`);
        context.signal.throwIfAborted();
      }
    },
  };
  let result = null;
  for (const { as, when, do: body, ...operation } of script) {
    if (when && fill(when[0], names) !== when[1]) continue;
    const [[name, given]] = Object.entries(operation);
    result = (await operations[name](fill(given, names), body)) ?? null;
    if (as) names[as] = result;
  }
  return result;
}

function define([name, { kind, script, reconcile, ...options }], folder) {
  const run = (body) => (input, context, repair) => play(body, context, { input, context, repair }, folder);
  if (kind === 'specialist') return specialist({ name, ...options, run: run(script) });
  if (kind === 'planner')
    return planner({ name, plan: ({ input, repair }, context) => run(script)(input, context, repair) });
  return tool({ name, ...options, run: run(script), ...(reconcile && { reconcile: run(reconcile) }) });
}

const CLIENT = {
  submit: (client, submission) => client.submit(submission),
  run: (client, submission) => client.run(submission),
  get: (client, { id }) => client.get(id),
  wait: (client, { id }) => client.wait(id),
  cancel: (client, { id }) => client.cancel(id),
  list: async (client, options) => (await client.list(options)).runs,
  settle: (client, { id, stepId, ...word }) => client.settle(id, stepId, word),
  observe: (client, { id, name, value }) => client.observe(id, name, value),
  fork: (client, { id, stepId, ...options }) => client.fork(id, stepId, options),
  why: (client, { id }) => client.why(id),
  impact: (client, citation) => client.impact(citation),
  agents: (client) => client.agents(),
  orders: (client, { id }) => client.details.orders(id),
  asks: (client, options) => client.asks.list(options),
  approve: (client, { id, ...options }) => client.asks.approve(id, options),
  answer: (client, { id, answer }) => client.asks.answer(id, answer),
  deny: (client, { id, ...options }) => client.asks.deny(id, options),
  putTrigger: (client, definition) => client.triggers.put(definition),
  trigger: (client, { method, name }) => client.triggers[method](name),
  createKey: (client, { name, roles }) => client.keys.create(name, { roles }),
  revokeKey: (client, { id }) => client.keys.revoke(id),
  memory: (client, { scope, method, ...given }) => MEMORY[method](client.memory.scope(scope), given),
  beliefs: (client, { workspace, method, ...given }) => BELIEFS[method](client.beliefs.workspace(workspace), given),
  async watch(client, { id, ...options }) {
    const events = [];
    for await (const event of client.watch(id, options)) events.push(event);
    return events;
  },
};

const [clients, workers] = [new Map(), new Map()];
const REQUESTS = {
  client({ connection, name, given }) {
    const key = JSON.stringify(connection);
    if (!clients.has(key)) clients.set(key, new Client(connection));
    return CLIENT[name](clients.get(key), given);
  },
  async serve({ worker, connection, definitions, folder, drainMs }) {
    const defined = Object.entries(definitions).map((entry) => define(entry, folder));
    workers.set(worker, await serve(defined, { ...connection, drainMs }));
  },
  stop: ({ worker }) => workers.get(worker).stop(),
  stopped: ({ worker }) => workers.get(worker).stopped,
};

function told({ code = null, message }) {
  return { code, message };
}

for await (const line of createInterface({ input: process.stdin })) {
  const { id, request, ...rest } = parseResult(line);
  const answer = (fields) => console.log(stringifyJson({ id, ...fields }));
  (async () => REQUESTS[request](rest))().then(
    (value = null) => answer({ value }),
    (error) => answer({ error: told(error) }),
  );
}
process.exit();
