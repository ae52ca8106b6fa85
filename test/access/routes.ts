// Every route, with no key, with each role, and as another tenant.
import { readFileSync } from 'node:fs';
import { beforeAll, expect, it } from 'vitest';
import { HTTP_SERVICES, SERVICES } from '#app/gateway/grpc-transport.js';
import { routesOf } from '#app/gateway/http/routes.js';
import type { GeneratedService } from '#lib/contracts/grpc.js';
import { Channel } from '#lib/sdk/client/channel.js';
import type { Role } from '#lib/sdk/index.js';
import { eventually } from '../support/eventually.js';
import { Editor } from '../support/mcp.js';
import { RawWorker } from '../support/raw-worker.js';
import type { Stage } from './stage.js';

/** It is in all that the first tenant owns, and in no request that the other sends. */
export const MARK = 'xanthic';

const ROLES: Record<Role, Role[]> = {
  reader: ['reader'],
  submitter: ['submitter', 'reader'],
  approver: ['approver', 'reader'],
  worker: ['worker'],
  admin: ['admin', 'submitter', 'approver', 'reader', 'worker'],
  operator: ['operator', 'admin', 'submitter', 'approver', 'reader', 'worker'],
};
const HTTP_ROUTES = routesOf(HTTP_SERVICES);
const METHODS = (SERVICES as readonly GeneratedService[]).flatMap(({ fullName, methods }) =>
  Object.values(methods).map((method) => ({ fullName, method })),
);

/** The role that the manual gives each method. */
const NEEDED = new Map(
  [...readFileSync('docs/access.md', 'utf8').matchAll(/^\| `([a-z]+)` +\|(.*)$/gm)].flatMap(([, role, rest]) =>
    [...rest!.matchAll(/`([A-Z]\w+)`/g)].map(([, method]) => [method!, role as Role] as const),
  ),
);

export function routes(stage: Stage): void {
  const http = async (name: string, key: string | undefined, body: object) => {
    const { path } = HTTP_ROUTES.find(({ method }) => method.name === name)!;
    const headers = { 'content-type': 'application/json', ...(key && { authorization: `Bearer ${key}` }) };
    return stage.plain.page(path, { method: 'POST', headers, body: JSON.stringify(body) });
  };

  /** The code with which an empty request fails. */
  const grpc = async (channel: Channel, { fullName, method }: (typeof METHODS)[number]): Promise<string> => {
    const request = method.requestType.fromPartial({});
    try {
      if (method.requestStream) {
        const duplex = await channel.duplex(fullName, method, () => undefined);
        duplex.write(Buffer.alloc(0));
        throw await duplex.ended;
      }
      await (method.responseStream
        ? channel.stream(fullName, method, request).next()
        : channel.unary(fullName, method, request));
      return 'answered';
    } catch (error: any) {
      return error.code;
    }
  };
  const overTls = (apiKey: string) =>
    new Channel({ server: stage.secure.server, apiKey, tls: { ca: stage.certificate.pem } });

  it('refuses no key, a key that is made up, a wrong secret and a revoked key', async () => {
    const real = await stage.key('acme', 'admin');
    const wrongSecret = real.secret.slice(0, -1) + (real.secret.endsWith('0') ? '1' : '0');
    const revoked = await stage.key('acme', 'admin');
    await stage.operator.keys.revoke(revoked.id, { tenant: 'acme' });
    for (const key of ['', 'made-up', wrongSecret, real.secret.replace('acme', 'other'), revoked.secret]) {
      const channel = overTls(key);
      for (const each of METHODS) expect(await grpc(channel, each), each.method.name).toBe('unauthenticated');
      channel.close();
      const headers = key ? { authorization: `Bearer ${key}` } : undefined;
      const pages = [...HTTP_ROUTES, { path: '/mcp', verbs: ['POST'] }, { path: '/metrics', verbs: ['GET'] }];
      for (const { path, verbs } of pages)
        for (const method of verbs) expect((await stage.plain.page(path, { method, headers })).status, path).toBe(401);
    }
  });

  it.for(Object.keys(ROLES) as Role[])('lets the role %s call what the manual says, and no more', async (role) => {
    const { secret } = await stage.key('empty', role);
    const channel = overTls(secret);
    for (const each of METHODS) {
      const { name } = each.method;
      const needed = NEEDED.get(name);
      expect(needed ?? name, 'the manual lists every method').toMatch(/^[a-z]+$|^GetCaller$/);
      const allowed = !needed || ROLES[role].includes(needed);
      // An empty request is a whole one for some of what an operator may do.
      if (allowed && needed === 'operator') continue;
      const code = await grpc(channel, each);
      expect([code === 'forbidden', code === 'unauthenticated'], name).toEqual([!allowed, false]);
      if (!each.method.requestStream) expect((await http(name, secret, {})).status === 403, name).toBe(!allowed);
    }
    channel.close();
    const headers = { authorization: `Bearer ${secret}` };
    expect((await stage.plain.page('/metrics', { headers })).status).toBe(role === 'operator' ? 200 : 403);
    expect((await stage.plain.page('/mcp', { headers })).status).toBe(role === 'worker' ? 403 : 405);
  });

  let owned: Awaited<ReturnType<typeof furnish>>;
  beforeAll(async () => void (owned = await furnish(stage)));

  it('shows another tenant’s admin nothing, and lets it change nothing', async () => {
    const { reads, writes } = requestsAbout(owned);
    const tenantRoutes = HTTP_ROUTES.map(({ method }) => method.name).filter((name) => NEEDED.get(name) !== 'operator');
    expect(Object.keys({ ...reads, ...writes }).sort()).toEqual(tenantRoutes.sort());
    const stranger = await stage.key('stranger', 'admin');
    const readAll = (key: string) =>
      Promise.all(Object.entries(reads).map(async ([name, body]) => ({ name, ...(await http(name, key, body)) })));

    const before = await readAll(owned.key.secret);
    const unmarked = before.filter(({ body }) => !body.includes(MARK) && !body.includes(owned.ended));
    expect(before.filter(({ status }) => status !== 200)).toEqual([]);
    expect(unmarked.map(({ name }) => name)).toEqual(['GetCall', 'GetActivity', 'GetScope']);
    for (const [index, { name, status, body }] of (await readAll(stranger.secret)).entries()) {
      expect([200, 403, 404], `${name}: ${body}`).toContain(status);
      expect(body, name).not.toContain(MARK);
      expect(body, name).not.toBe(before[index]!.body);
      if (status === 200) expect(body, name).not.toContain(owned.ended);
    }
    for (const [name, [body, expected]] of Object.entries(writes)) {
      const { status, body: answer } = await http(name, stranger.secret, body);
      expect.soft([status, answer.includes(MARK)], `${name}: ${answer}`).toEqual([expected, false]);
    }
    const steady = (answers: typeof before) =>
      answers.map(({ name, body }) => [
        name,
        body.replace(/"(position|score|nowMs|atMs|knownAtMs|validAtMs)":[^,}]*/g, ''),
      ]);
    expect(steady(await readAll(owned.key.secret))).toEqual(steady(before));
  });

  it('keeps tenants apart over MCP, where a role holds too', async () => {
    const recall = async (key: string) => {
      const editor = await Editor.overHttp(`${stage.plain.url}/mcp?scope=notes`, {}, key);
      const found = JSON.stringify(await editor.call('memory_recall', { query: 'harbour' }));
      return { editor, found };
    };
    const own = await recall((await stage.key('owner', 'reader')).secret);
    const other = await recall((await stage.key('elsewhere', 'admin')).secret);
    expect([own.found.includes(MARK), other.found.includes(MARK)]).toEqual([true, false]);
    expect(await own.editor.refusal('memory_remember', { text: 'More' })).toContain('needs the role submitter');
    await Promise.all([own, other].map(({ editor }) => editor.client.close()));
  });

  it('delivers a webhook to its own tenant’s trigger alone', async () => {
    const { client } = await stage.key('hooked', 'admin');
    const plan = { goal: 'Echo', steps: [{ id: 'echo', tool: 'echo' }] };
    const { secret } = await client.triggers.put({ name: 'hook', webhook: { auth: 'bearer' }, plan });
    const post = (path: string) =>
      stage.plain.page(path, { method: 'POST', headers: { authorization: `Bearer ${secret}` }, body: '{}' });
    expect((await post('/triggers/hook')).status).toBe(404);
    expect((await post('/tenants/owner/triggers/hook')).status).toBe(401);
    const { runId } = JSON.parse((await post('/tenants/hooked/triggers/hook')).body);
    expect((await client.wait(runId)).status).toBe('succeeded');
  });
}

/** A tenant with one of everything. */
async function furnish(stage: Stage) {
  const key = await stage.key('owner', 'admin', MARK);
  const { client } = key;
  const worker = await RawWorker.open({ server: stage.cluster.server, apiKey: key.secret }, [MARK, 'own-tool']);
  worker.close();
  const notes = client.memory.scope('notes');
  await notes.remember({ id: 'note', text: `The harbour is ${MARK}`, subject: 'ann' });
  await notes.remember({ text: `A ${MARK} turn`, thread: 'chat', class: 'working' });
  await client.memory.scope(MARK).remember('Here');
  for (const name of ['lab', MARK]) await client.beliefs.workspace(name).add([{ id: 'idea', statement: MARK }, MARK]);
  await client.beliefs.workspace('lab').add({ id: `${MARK}-next`, needs: ['idea'] });
  await client.beliefs.workspace('lab').report({ hypothesis: 'idea', id: 'result', score: 1, note: MARK });
  const { experiment } = await client.beliefs.workspace('lab').next({ reporter: MARK, ttlMs: 3_000_000 });
  const plan = (step: object) => ({ goal: MARK, steps: [{ id: MARK, ...step }] }) as any;
  const go = stage.certificate.cert;
  const clerk = plan({ specialist: 'clerk', tools: ['add', 'pay'], input: { go, mark: MARK } });
  const ended = (await client.run({ plan: clerk, key: 'same-key', subject: 'ann' })).id;
  const open = (await client.submit({ plan: plan({ tool: 'pay', approval: true, input: { amount: MARK } }) })).id;
  const ask = await eventually('the approval', async () => (await client.asks.list())[0]);
  for (const name of ['hook', MARK]) await client.triggers.put({ name, webhook: { auth: 'bearer' }, plan: clerk });
  return { key, ended, open, ask: ask.id, lease: experiment!.lease };
}

/** For each route, a request that names what the owner has. A write comes with the status that a stranger gets. */
function requestsAbout({ key, ended, open, ask, lease }: Awaited<ReturnType<typeof furnish>>) {
  const [scope, workspace] = ['notes', 'lab'];
  const reads: Record<string, object> = {
    ...{ GetRun: { id: open }, ListRuns: { withGoals: true }, WatchRun: { id: ended }, GetPlan: { id: ended } },
    ...{ ListWorkOrders: { id: ended }, GetWorkOrder: { id: ended, order: 1 } },
    ...{ ListAsks: {}, GetAsk: { id: ask }, ListAgents: {}, GetTrigger: { name: 'hook' }, ListTriggers: {} },
    ...{ Recall: { scope, query: 'harbour' }, GetMemory: { scope, id: 'note' }, ListScopes: {} },
    ...{ GetWindow: { scope, thread: 'chat' }, GetHypothesis: { workspace, id: 'idea' }, ListWorkspaces: {} },
    ...{ ListHypotheses: { workspace }, GetFrontier: { workspace }, ExplainHypothesis: { workspace, id: 'idea' } },
    ...{ GetNarrative: { workspace }, ExportWorkspace: { workspace } },
    Why: { subject: { kind: 'work_result', owner: ended } },
    Impact: { subject: { kind: 'memory', owner: scope, id: 'note' } },
    ...{ GetCall: { id: ended, order: 1, call: 1 }, GetActivity: { workspace } },
    ...{ GetScope: { scope }, GetWorkspace: { workspace } },
    ...{ GetCaller: {}, ListKeys: { tenant: 'owner' } },
  };
  const writes: Record<string, [object, number]> = {
    ListStuck: [{}, 200],
    CancelRun: [{ id: open }, 404],
    SettleStep: [{ id: open, stepId: 'pay', happened: true }, 404],
    SendObservation: [{ id: open, name: 'news', value: 1 }, 404],
    ForkRun: [{ id: ended, stepId: 'pay' }, 404],
    AnswerAsk: [{ id: ask, status: 'approved' }, 404],
    RetryStuck: [{ id: open }, 404],
    ReleaseHeld: [{ id: open }, 404],
    RemoveAgent: [{ name: 'own-tool' }, 404],
    PauseTrigger: [{ name: 'hook', paused: true }, 404],
    DeleteTrigger: [{ name: 'hook' }, 404],
    ReviseMemory: [{ scope, id: 'note', revision: 'forget' }, 404],
    RetractEvidence: [{ workspace, ids: ['result'] }, 404],
    RenewLease: [{ workspace, lease }, 404],
    ReportEvidence: [{ workspace, evidence: [{ hypothesis: 'idea', score: 0 }] }, 404],
    CreateKey: [{ tenant: 'owner', name: 'mine', roles: ['reader'] }, 403],
    RevokeKey: [{ tenant: 'owner', id: key.id }, 403],
    // These act on something of the same name, which is the stranger's own.
    ReleaseLease: [{ workspace, lease }, 200],
    NextExperiment: [{ workspace, taker: { reporter: 'me' } }, 200],
    SubmitRun: [{ key: 'same-key', plan: '{goal: Mine, steps: [{id: a, tool: echo}]}', wait: true }, 200],
    PutTrigger: [{ spec: { name: 'hook', webhook: { auth: 'bearer' }, agent: 'clerk' } }, 200],
    Remember: [{ scope, overwrite: true, records: [{ id: 'note', body: { text: 'The harbour is mine' } }] }, 200],
    AddReadings: [{ scope, readings: [{ series: 's', timeMs: Date.now(), values: { x: 1 } }] }, 200],
    SetConsent: [{ scope, subject: 'ann', granted: false }, 200],
    SetMemoryPolicy: [{ scope, policy: { maxRecords: 10 } }, 200],
    RecordEffectKey: [{ name: 'refund:1' }, 200],
    CompactScope: [{ scope }, 200],
    EraseSubject: [{ subject: 'ann' }, 200],
    ImportWorkspace: [{ workspace, file: '{}' }, 400],
    StartSearch: [{ workspace, file: '{questions: {a: {answers: [x, y]}}, goal: {combine: [a], target: 1}}' }, 200],
    PutHypotheses: [{ workspace, hypotheses: [{ id: 'idea', statement: 'Mine' }] }, 200],
    ConfigureWorkspace: [{ workspace, quorum: 3 }, 200],
  };
  return { reads, writes };
}
