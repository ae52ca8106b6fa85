import { spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { Server, ServerCredentials, type handleUnaryCall } from '@grpc/grpc-js';
import { afterAll, beforeAll, expect, it, onTestFinished } from 'vitest';
import { startScriptedServer, type ScriptedServer } from '#lib/agents/scripted/index.js';
import { premise, PremiseProcess } from '#test/support/cli.js';
import { Cluster } from '#test/support/cluster.js';
import { startCollector, type CollectedSpan } from '#test/support/collector.js';
import { startEmbeddingServer } from '#test/support/embedding-server.js';
import { eventually } from '#test/support/eventually.js';
import { freePort } from '#test/support/ports.js';

const fixture = (name: string) => fileURLToPath(new URL(`fixtures/${name}.js`, import.meta.url));
const CALLER = '00f067aa0ba902b7';

let collector: Awaited<ReturnType<typeof startCollector>>;
let model: ScriptedServer;
let cluster: Cluster;
let remote: PremiseProcess;

beforeAll(async () => {
  collector = await startCollector();
  model = await startScriptedServer(({ messages }) => {
    const usage = { inputTokens: 70, outputTokens: 9 };
    if (messages.some(({ role }) => role === 'tool')) return { text: 'PRIVATE answer', usage };
    return { toolCalls: ['PRIVATE', 'PRIVATE missing'].map((about) => ({ name: 'look_up', input: { about } })), usage };
  });
  cluster = await Cluster.create(collector.env);
  await cluster.start('manager', 'gateway', 'worker');
  const env = { ...collector.env, ...model.env, PREMISE_SERVER: cluster.server, OTEL_SERVICE_NAME: 'clerks' };
  remote = new PremiseProcess(['worker', fixture('traced-agents')], { env });
  await eventually('the clerk', () => remote.stderr.includes('"serving"'));
});

afterAll(async () => {
  await remote?.stop();
  await Promise.all([cluster.stop(), model.close()]);
  collector.close();
});

/** The spans of a run's trace, once there are that many. */
function traceOf(runId: string, count: number) {
  return eventually('the spans', () => {
    const traceId = collector.spans.find(({ attributes }) => attributes['premise.run.id'] === runId)?.traceId;
    const spans = collector.spans.filter((span) => span.traceId === traceId);
    return spans.length >= count ? spans : undefined;
  });
}

function outline(spans: CollectedSpan[], parent: string | undefined, indent = ''): string[] {
  return spans
    .filter(({ parentSpanId }) => parentSpanId === parent)
    .map((span) => ({ span, line: `${indent}${span.name} @${span.service}${span.failed ? ' failed' : ''}` }))
    .sort((a, b) => (a.line < b.line ? -1 : 1))
    .flatMap(({ span, line }) => [line, ...outline(spans, span.spanId, `${indent}  `)]);
}

/** Runs one tool's step on a worker with these settings, and gives that worker's log once it has stopped. */
async function workOnce(env: Record<string, string>) {
  const worker = spawn(process.execPath, ['--import', fixture('list-modules'), fixture('traced-worker')], {
    env: { PREMISE_SERVER: cluster.server, ...env },
  });
  onTestFinished(() => void worker.kill('SIGKILL'));
  let log = '';
  worker.stderr.on('data', (text) => (log += text));
  await once(worker.stdout, 'data');
  const run = await cluster.client.run({ agent: 'served_here' });
  expect(run.status).toBe('succeeded');
  worker.kill('SIGTERM');
  expect(await once(worker, 'close')).toEqual([0, null]);
  return { run, log };
}

it("follows a task from its caller's span through the services, both kinds of worker and the model", async () => {
  const traceId = randomBytes(16).toString('hex');
  const steps = [
    { id: 'first', tool: 'echo', input: { task: 'PRIVATE task' } },
    { id: 'second', specialist: 'clerk', needs: ['first'], input: '${steps.first}', tools: ['look_up'] },
  ];
  const run = await cluster.client.run({
    plan: JSON.stringify({ goal: 'PRIVATE goal', steps }),
    subject: 'PRIVATE subject',
    traceparent: `00-${traceId}-${CALLER}-01`,
  });
  expect(run.status).toBe('succeeded');

  const spans = await traceOf(run.id, 11);
  expect(spans[0]?.traceId).toBe(traceId);
  expect(outline(spans, CALLER)).toEqual([
    'premise.v1.RunService/SubmitRun @premise-gateway',
    '  start_run @premise-manager',
    '    execute_tool echo @premise-worker',
    '    invoke_agent clerk @clerks',
    '      chat scripted @clerks',
    '      chat scripted @clerks',
    '      execute_tool look_up @clerks',
    '      execute_tool look_up @clerks failed',
    '    invoke_workflow @premise-manager',
    '    send clerk @premise-manager',
    '    send echo @premise-manager',
  ]);
  expect(spans.find(({ name }) => name === 'chat scripted')?.attributes).toMatchObject({
    'gen_ai.operation.name': 'chat',
    'gen_ai.provider.name': 'openai',
    'gen_ai.request.model': 'scripted',
    'gen_ai.usage.input_tokens': 70,
    'gen_ai.usage.output_tokens': 9,
  });
  expect(spans.find(({ failed }) => failed)?.attributes['error.type']).toBe('RangeError');
  // The tool returned its context.traceparent, which the model was then shown.
  const lookUp = spans.find(({ name, failed }) => name === 'execute_tool look_up' && !failed);
  expect(model.requests.at(-1)?.text).toContain(`00-${traceId}-${lookUp?.spanId}-01`);
  expect(collector.requests.map(({ body }) => body).join()).not.toContain('PRIVATE');
});

it("follows a tool's calls into the memory and belief services", async () => {
  const embeddings = await startEmbeddingServer();
  onTestFinished(() => embeddings.close());
  await cluster.add('belief');
  await cluster.addWith('memory', { PREMISE_EMBEDDING_URL: embeddings.url, PREMISE_EMBEDDING_MODEL: 'words-8' });
  await cluster.ready();
  const run = await cluster.client.run({ agent: 'take_note' });
  expect(run.status).toBe('succeeded');

  const spans = await traceOf(run.id, 10);
  expect(outline(spans, spans.find(({ name }) => name === 'execute_tool take_note')?.spanId)).toEqual([
    'belief/putHypotheses @premise-belief',
    'memory/getMemory @premise-memory failed',
    'memory/recall @premise-memory',
    '  embeddings endpoint:words-8 @premise-memory',
    'memory/remember @premise-memory',
  ]);
  expect(collector.requests.map(({ body }) => body).join()).not.toContain('PRIVATE');
});

it('marks a failure by its kind and not its message, in a trace that the gateway starts', async () => {
  const run = await cluster.client.run({ agent: 'fail', input: { message: 'PRIVATE' } });
  const spans = await traceOf(run.id, 5);
  expect(outline(spans, undefined).filter((line) => line.endsWith('failed'))).toEqual([
    '    execute_tool fail @premise-worker failed',
    '    invoke_workflow fail @premise-manager failed',
  ]);
  expect(collector.requests.map(({ body }) => body).join()).not.toContain('PRIVATE');
});

it('takes the context from a header of the HTTP API, and exports nothing of a trace that is not sampled', async () => {
  const submit = async (traceparent: string) => {
    const { body } = await cluster.all('gateway')[0]!.page('/v1/RunService/SubmitRun', {
      method: 'POST',
      headers: { 'content-type': 'application/json', traceparent },
      body: JSON.stringify({ agent: 'echo', wait: true }),
    });
    return JSON.parse(body).run.id;
  };
  const [unsampled, sampled] = [randomBytes(16).toString('hex'), randomBytes(16).toString('hex')];
  const quiet = await submit(`00-${unsampled}-${CALLER}-00`);
  const spans = await traceOf(await submit(`00-${sampled}-${CALLER}-01`), 5);
  expect(spans[0]?.traceId).toBe(sampled);
  expect(await submit('malformed')).toBeTypeOf('string');
  expect(collector.spans.filter(({ attributes }) => attributes['premise.run.id'] === quiet)).toEqual([]);
});

it('exports from `serve()` as protobuf by default, with the headers given, and at the latest as it stops', async () => {
  const own = await startCollector();
  onTestFinished(own.close);
  const { run, log } = await workOnce({
    OTEL_EXPORTER_OTLP_ENDPOINT: own.url,
    OTEL_EXPORTER_OTLP_HEADERS: 'x-team=agents',
    OTEL_BSP_SCHEDULE_DELAY: '600000',
  });
  const headers = { 'content-type': 'application/x-protobuf', 'x-team': 'agents' };
  expect(own.requests).toMatchObject([{ path: '/v1/traces', headers }]);
  const [{ traceId }] = (await traceOf(run.id, 1)) as [CollectedSpan];
  expect(own.requests[0]?.body.includes(traceId, 0, 'hex')).toBe(true);
  expect(log).toMatch(/loaded: .*sdk-trace/);
});

it('exports over gRPC', async () => {
  const bodies: Buffer[] = [];
  const server = new Server();
  const take: handleUnaryCall<Buffer, Buffer> = ({ request }, done) => (bodies.push(request), done(null, Buffer.of()));
  const same = (bytes: Buffer) => bytes;
  server.register('/opentelemetry.proto.collector.trace.v1.TraceService/Export', take, same, same, 'unary');
  const port = await promisify(server.bindAsync.bind(server))('127.0.0.1:0', ServerCredentials.createInsecure());
  onTestFinished(() => server.forceShutdown());
  await workOnce({ OTEL_EXPORTER_OTLP_ENDPOINT: `http://127.0.0.1:${port}`, OTEL_EXPORTER_OTLP_PROTOCOL: 'grpc' });
  expect(bodies.join()).toContain('execute_tool served_here');
});

it('works and stops while its collector is away', async () => {
  const away = `http://127.0.0.1:${await freePort()}`;
  const { log } = await workOnce({ OTEL_EXPORTER_OTLP_ENDPOINT: away, OTEL_EXPORTER_OTLP_TIMEOUT: '100' });
  expect(log).toContain('the collector did not take spans');
});

it.for([{}, { OTEL_SDK_DISABLED: 'true' }, { OTEL_TRACES_EXPORTER: 'none' }])(
  'loads nothing of OpenTelemetry with %j',
  async (env) => {
    const { log } = await workOnce(Object.keys(env).length > 0 ? { ...collector.env, ...env } : {});
    expect(log).toContain('loaded: []');
  },
);

it.for([
  ['OTEL_EXPORTER_OTLP_PROTOCOL', 'thrift'],
  ['OTEL_EXPORTER_OTLP_TRACES_ENDPOINT', 'collector:4318'],
] as const)('refuses to start with a wrong %s', async ([name, value]) => {
  const { status, stderr } = await premise(['serve', 'worker'], { env: { ...collector.env, [name]: value } });
  expect([status, stderr]).toEqual([2, expect.stringContaining(`${name} must be`)]);
});
