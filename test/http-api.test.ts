import { mkdtempSync, rmSync } from 'node:fs';
import { request } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text as readText } from 'node:stream/consumers';
import { Ajv2020 } from 'ajv/dist/2020.js';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { HTTP_SERVICES } from '#app/gateway/grpc-transport.js';
import { limits } from '#lib/contracts/limits.js';
import { startOpsServer } from '#lib/platform/ops-server.js';
import { PremiseProcess, TOOLS_MODULE } from './support/cli.js';
import { eventually } from './support/eventually.js';

const data = mkdtempSync(join(tmpdir(), 'premise-http-api-'));
const JSON_TYPE = { 'content-type': 'application/json' };
const ASKING = { goal: 'Ask', steps: [{ id: 'seat', question: 'Which seat?' }], result: '${steps.seat}' };
const ajv = new Ajv2020({ strict: false });
let dev: PremiseProcess;
let base: string;
let document;

beforeAll(async () => {
  dev = new PremiseProcess(
    ['dev', '--load', TOOLS_MODULE, '--data', data, '--port', '0', '--http-port', '0', '--json'],
    {
      env: { PREMISE_HTTP_HOSTS: 'Premise.test' },
    },
  );
  base = `http://${JSON.parse(await eventually('premise dev', () => dev.stdout)).http}/v1`;
  document = await (await fetch(`${base}/openapi.json`)).json();
  ajv.addSchema(document, 'api');
});
afterAll(async () => {
  await dev.stop('SIGTERM');
  rmSync(data, { recursive: true, force: true });
});

/** A POST if there is a body. Every answer is checked against the OpenAPI document. */
async function call(path: string, body?: object | string, headers: Record<string, string> = JSON_TYPE) {
  const sent = typeof body === 'object' && !(body instanceof Uint8Array) ? JSON.stringify(body) : body;
  const response = await fetch(`${base}/${path}`, { method: body === undefined ? 'GET' : 'POST', body: sent, headers });
  const text = await response.text();
  const json = JSON.parse(text);
  const { content } = response.ok
    ? document.paths[`/v1/${path.split('?')[0]}`].post.responses[200]
    : document.components.responses.Failure;
  ajv.validate(`api${content['application/json'].schema.$ref}`, json);
  expect(ajv.errors).toBeNull();
  return { status: response.status, headers: response.headers, text, json };
}

async function* events(path: string, headers = {}) {
  const response = await fetch(`${base}/${path}`, { headers });
  expect(response.headers.get('content-type')).toBe('text/event-stream');
  let rest = '';
  for await (const chunk of response.body!.pipeThrough(new TextDecoderStream())) {
    const blocks = (rest + chunk).split('\n\n');
    rest = blocks.pop()!;
    for (const block of blocks) {
      const fields = Object.fromEntries(block.split('\n').map((line) => line.split(/: (.*)/s, 2)));
      if (fields.data) yield { ...fields, data: JSON.parse(fields.data) };
    }
  }
}

async function all(stream) {
  const items = [];
  for await (const item of stream) items.push(item);
  return items;
}

describe('calls', () => {
  it('serves every method of the gRPC API, and describes it', async () => {
    const paths = HTTP_SERVICES.flatMap(({ fullName, methods }) =>
      Object.values(methods).map(({ name }) => `${fullName.split('.').at(-1)}/${name}`),
    );
    expect(Object.keys(document.paths)).toEqual(paths.map((path) => `/v1/${path}`));
    for (const path of paths) {
      expect((await call(path, { nonsense: 1 })).json.error.message).toMatch(/has no field "nonsense"/);
    }
    for (const name of Object.keys(document.components.schemas)) {
      expect(ajv.getSchema(`api#/components/schemas/${name}`)).toBeTypeOf('function');
    }
    expect(document.paths['/v1/RunService/WatchRun'].get.description).toMatch(/each event after `afterEvent` once/);
    expect(document.components.schemas.Run.properties.agent.description).toBe('Empty for a run of a plan file.');
  });

  it("keeps the digits and the text of a user's JSON", async () => {
    const input = String.raw`{"z":123456789012345678901234567890,"__proto__":["\u0000\ud800é😀"],"a":null}`;
    const { json } = await call('RunService/SubmitRun', `{"agent": "echo", "input": ${input}, "wait": true}`);
    const { text } = await call(`RunService/GetRun?id=${json.run.id}&wait=true`);
    expect(text).toContain(`"status":"succeeded","result":${input},`);
    const listed = await call('RunService/ListRuns?agent=echo&status=succeeded&pageSize=1');
    expect(listed.json.runs).toMatchObject([{ id: json.run.id }]);
  });

  it('keeps an idle connection for longer than a proxy would', async () => {
    expect((await call('RunService/ListRuns')).headers.get('keep-alive')).toBe('timeout=75');
  });

  it('reaches memory and beliefs', async () => {
    const text = 'Ann moved to Lyon \ud83d';
    await call('MemoryService/Remember', { scope: 's', records: [{ id: 'home', body: { text, metadata: { n: 1 } } }] });
    const recalled = await call('MemoryService/Recall', { scope: 's', query: 'Lyon' });
    expect(recalled.text).toContain(`"text":${JSON.stringify(text)}`);
    expect(recalled.text).toContain('"metadata":{"n":1}');

    await call('BeliefService/PutHypotheses', { workspace: 'w', hypotheses: [{ id: 'h' }] });
    const exported = await call('BeliefService/ExportWorkspace', { workspace: 'w' });
    await call('BeliefService/ImportWorkspace', { workspace: 'copy', file: JSON.parse(exported.json.text) });
    const copied = await call('BeliefService/GetHypothesis?workspace=copy&id=h');
    expect(copied.json.hypothesis).toMatchObject({ id: 'h', status: 'untested' });
    expect((await call('BeliefService/GetHypothesis?workspace=copy&id=h&at.knownAtMs=1')).status).toBe(404);
  });

  it('gives the same run for the same key, and 409 for another request with it', async () => {
    const submit = (input: number) => call('RunService/SubmitRun', { agent: 'echo', key: 'once', input });
    expect((await submit(1)).json.run.id).toBe((await submit(1)).json.run.id);
    expect(await submit(2)).toMatchObject({ status: 409, json: { error: { code: 'key_reused' } } });
  });

  it.each([
    ['RunService/Nothing', {}, 404, 'not_found'],
    ['RunService/GetRun?id=nobody', undefined, 404, 'not_found'],
    ['RunService/WatchRun?id=nobody', undefined, 404, 'not_found'],
    ['RunService/GetRun', '', 400, 'input_invalid'],
    ['RunService/GetRun?id=a', {}, 400, 'input_invalid'],
    ['RunService/SubmitRun', { agent: 'nobody' }, 400, 'agent_unknown'],
    ['RunService/SubmitRun', '{"agent": ', 400, 'input_invalid'],
    ['RunService/SubmitRun', Buffer.from('{"agent": "echo", "input": "é"}', 'latin1'), 400, 'input_invalid'],
    ['RunService/SubmitRun?agent=echo', undefined, 405, 'usage'],
    ['AdminService/Rebuild', undefined, 405, 'usage'],
  ])('refuses request %#, to %s', async (path, body, status, code) => {
    expect(await call(path, body)).toMatchObject({ status, json: { error: { code } } });
  });

  it('refuses a body past its limit, and reads one with a byte-order mark', async () => {
    const { status, json } = await call('RunService/ListRuns', ' '.repeat(limits.requestBytes) + '{}');
    expect([status, json.error.message]).toEqual([413, 'the body is past the limit of 32 MiB']);
    expect((await call('RunService/ListRuns', '\uFEFF{\r\n}\r\n')).status).toBe(200);
  });
});

describe('streams', () => {
  it('tells a browser to try again while the gateway starts', async () => {
    const starting = await startOpsServer({
      host: '127.0.0.1',
      port: 0,
      ready: () => Promise.resolve(false),
      service: () => undefined,
    });
    const get = (accept: string) =>
      fetch(`http://${starting.address}/v1/RunService/WatchRun?id=a`, { headers: { accept } });
    try {
      const stream = await get('text/event-stream');
      expect([stream.status, stream.headers.get('content-type'), await stream.text()]).toEqual([
        200,
        'text/event-stream',
        ': not ready\nretry: 1000\n\n',
      ]);
      expect((await get('*/*')).status).toBe(503);
    } finally {
      await starting.stop();
    }
  });

  it('resumes a live run after the last event received, and says when it has ended', async () => {
    const { id } = (await call('RunService/SubmitRun', { plan: ASKING })).json.run;
    const watch = `RunService/WatchRun?id=${id}`;
    const before = [];
    for await (const event of events(watch)) if (before.push(event) === 2) break;
    const resumed = all(events(`${watch}&afterEvent=1`, { 'last-event-id': before[1].id }));
    const ask = await eventually(
      'the question',
      async () => (await call(`AskService/ListAsks?runId=${id}`)).json.asks[0],
    );
    await call('AskService/AnswerAsk', `{"id": "${ask.id}", "status": "answered", "answer": {\r\n"seat":\n\n12}}`);

    const seen = [...before, ...(await resumed)];
    expect(seen).toEqual(await all(events(watch)));
    const [last, end] = seen.splice(-2);
    expect(seen.map((event) => event.id)).toEqual(seen.map((_, index) => String(index + 1)));
    expect(last.data.run).toMatchObject({ status: 'succeeded', result: { seat: 12 }, lastEvent: seen.length });
    expect(end).toEqual({ event: 'end', id: 'end', data: {} });
    expect((await fetch(`${base}/${watch}`, { headers: { 'last-event-id': end.id } })).status).toBe(204);
    expect((await call(watch, undefined, { 'last-event-id': 'five' })).status).toBe(400);
  });
});

describe('web pages', () => {
  /** fetch cannot set Host. */
  const statusWith = (headers) =>
    new Promise((resolve, reject) => {
      request(`${base}/AdminService/ListAgents`, { headers }, (response) => {
        readText(response).then(() => resolve(response.statusCode), reject);
      })
        .on('error', reject)
        .end();
    });

  it.each([
    [{ host: 'other.test' }, 403],
    [{ origin: 'https://other.test' }, 403],
    [{ origin: 'null' }, 403],
    [{ host: 'localhost:7441', origin: 'http://localhost:7441' }, 200],
    [{ host: 'premise.test', origin: 'https://premise.test' }, 200],
  ])('answers %j with %i', async (headers, status) => {
    expect(await statusWith(headers)).toBe(status);
  });

  it('takes no POST that a form could send, and gives no other origin leave', async () => {
    const origin = 'http://localhost:3000';
    const posted = await call('RunService/SubmitRun', { agent: 'echo' }, { origin, 'content-type': 'text/plain' });
    expect(posted.status).toBe(415);
    const preflight = await fetch(`${base}/RunService/SubmitRun`, { method: 'OPTIONS', headers: { origin } });
    expect([preflight.status, preflight.headers.get('access-control-allow-origin')]).toEqual([405, null]);
  });
});

it('serves the console at each of its routes, under a content policy, and no other file', async () => {
  const get = (path: string): Promise<Response> => fetch(new URL(path, base));
  const [home, deep] = [await get('/'), await get('/runs/abc?tab=timeline')];
  const html = await home.text();
  expect(await deep.text()).toBe(html);
  expect(home.headers.get('content-security-policy')).toMatch(/default-src 'self'.*frame-ancestors 'none'/);
  const script = await get(/src="(.+?)"/.exec(html)![1]!);
  expect([script.status, script.headers.get('content-type')]).toEqual([200, 'text/javascript; charset=utf-8']);
  for (const path of ['/assets/none.js', '/assets/..%2Findex.html', '/package.json']) {
    expect((await get(path)).status, path).toBe(404);
  }
  // `fetch` would resolve the dots before it sent them.
  const dotted = await new Promise((resolve, reject) => {
    request(base, { path: '/assets/../index.html' }, (response) => resolve(response.resume().statusCode))
      .on('error', reject)
      .end();
  });
  expect(dotted).toBe(404);
});

it('gives each version of a plan with what became of its steps there, and its work orders in pages', async () => {
  const { id } = (await call('RunService/SubmitRun', { agent: 'travel', input: { destination: 'Nice' } })).json.run;
  await eventually('its end', async () => (await call(`RunService/GetRun?id=${id}&wait=true`)).json.run.endedAtMs);
  const read = async (method: string, query: string = '') => (await call(`RunService/${method}?id=${id}${query}`)).json;
  expect((await read('GetPlan', '&version=1')).plan).toMatchObject({
    input: { destination: 'Nice' },
    assumptions: [{ name: 'train_runs', reads: ['check_train'], status: 'broken' }],
    steps: [
      { id: 'check_train', kind: 'tool', assignee: 'travel.check', status: 'succeeded' },
      { id: 'book_train', effect: true, assumes: ['train_runs'], needs: ['check_train'], status: 'skipped' },
      { id: 'book_hotel', status: 'skipped' },
    ],
  });
  expect((await read('GetPlan')).plan.steps.at(-1)).toMatchObject({ id: 'book_hotel', status: 'succeeded' });
  for (const missing of ['&version=3', '&child=none'])
    expect((await read('GetPlan', missing)).error.code).toBe('not_found');

  const first = await read('ListWorkOrders', '&pageSize=3');
  expect(first.orders).toMatchObject([
    { purpose: 'planner', planVersion: 0, status: 'accepted', assignee: 'travel' },
    { purpose: 'step', planVersion: 1, stepId: 'check_train' },
    { purpose: 'planner', planVersion: 1 },
  ]);
  const rest = await read('ListWorkOrders', `&pageSize=3&pageToken=${first.nextPageToken}`);
  expect(rest).toMatchObject({ orders: [{ number: 4 }, { number: 5 }, { stepId: 'book_hotel' }], nextPageToken: '' });
});
