import { describe, expect, it } from 'vitest';
import { Assignment, EffectOutcome } from '#lib/contracts/generated/premise/v1/worker.js';
import { limits } from '#lib/contracts/limits.js';
import { PremiseError } from '#lib/platform/errors.js';
import { specialist, tool, WorkError, type ToolContext } from '../definitions.js';
import { ACKNOWLEDGED, Bench, HEARTBEAT_MS, refusal, unavailable } from './testing/bench.js';

const benchFor = (run: (input: unknown, context: ToolContext) => unknown) => new Bench(tool({ name: 'work', run }));
const never = () => new Promise<never>(() => undefined);
const kinds = (bench: Bench) => bench.requests.map(({ $case }) => $case);

describe('an offer', () => {
  it('for a read-only tool costs one claim and one report', async () => {
    const bench = benchFor((input) => ({ got: input }));
    expect(await bench.take({ input: [1] })).toBe('completed');
    expect(kinds(bench)).toEqual(['claim', 'report']);
    expect(bench.report).toEqual({ reason: 'COMPLETED', artifact: { got: [1] } });
    expect(bench.verdicts).toEqual(['ack']);
  });

  it('runs nothing if its claim is refused', async () => {
    let runs = 0;
    const bench = benchFor(() => runs++);
    bench.script.claim = () => refusal();
    expect(await bench.take()).toBe('unclaimed');
    expect({ runs, verdicts: bench.verdicts }).toEqual({ runs: 0, verdicts: ['ack'] });
  });

  it('runs once if it comes twice', async () => {
    let runs = 0;
    const bench = benchFor(() => runs++);
    expect(await bench.until(Promise.all([bench.offer(), bench.offer()]))).toEqual(['completed', 'unclaimed']);
    expect(runs).toBe(1);
  });

  it('has its input checked before anything runs or is asked of the gate', async () => {
    let runs = 0;
    const input = { type: 'object', properties: { cents: { type: 'integer' } } };
    const bench = new Bench(tool({ name: 'pay', effect: true, input, run: () => runs++ }));
    await bench.take({ input: { cents: 'ten' } });
    expect(bench.report).toEqual({ reason: 'GAVE_UP', artifact: expect.stringMatching(/suit pay.*cents/) });
    expect({ runs, gates: bench.sent('gate') }).toEqual({ runs: 0, gates: [] });
  });
});

describe('a report', () => {
  it('is kept, with heartbeats, until the manager takes it', async () => {
    const bench = benchFor(() => 'done');
    const backAtMs = bench.process.now() + 5 * HEARTBEAT_MS + 100;
    bench.script.report = () => (bench.process.now() < backAtMs ? unavailable() : ACKNOWLEDGED);
    expect(await bench.take()).toBe('completed');
    expect(bench.sent('report').at(-1)).toEqual(bench.sent('report')[0]);
    expect(bench.sent('heartbeat')).toHaveLength(5);
  });

  it('that the manager cannot take is followed by one that says why, with the same usage', async () => {
    const bench = benchFor((_input, context) => context.addUsage({ tokens: 7 }));
    bench.script.report = () => {
      if (bench.sent('report').length > 1) return ACKNOWLEDGED;
      throw new PremiseError('limit_exceeded', 'the request is 40 MiB; the limit is 32 MiB');
    };
    expect(await bench.take()).toBe('failed');
    expect(bench.report).toEqual({ reason: 'GAVE_UP', artifact: 'the request is 40 MiB; the limit is 32 MiB' });
    expect(bench.sent('report').map(({ usage }) => usage?.tokens)).toEqual([7, 7]);
  });

  it.each([
    ['a plain error', new Error('no'), 'FAILED', 'no'],
    ['a WorkError', new WorkError('no'), 'FAILED', 'no'],
    ['a WorkError without retry', new WorkError('no', { retry: false }), 'GAVE_UP', 'no'],
    ['a string', 'no', 'FAILED', 'no'],
    ['what has no text', Object.create(null), 'FAILED', 'it threw something that is not an error'],
  ])('tells of %s', async (_what, thrown, reason, artifact) => {
    const bench = benchFor(() => Promise.reject(thrown));
    expect(await bench.take()).toBe('failed');
    expect(bench.report).toEqual({ reason, artifact });
  });

  it('names the limit that a result is past, and carries one that is at it', async () => {
    const bench = benchFor((chars) => 'x'.repeat(chars as number));
    expect(await bench.take({ input: limits.payloadBytes - 2 })).toBe('completed');
    await bench.take({ input: limits.payloadBytes - 1 });
    expect(bench.report).toEqual({ reason: 'GAVE_UP', artifact: 'the result is 8.1 MiB; the limit is 8 MiB' });
  });

  it('tells of a result that is not JSON', async () => {
    const loop: unknown[] = [];
    loop.push(loop);
    const bench = benchFor(() => loop);
    await bench.take();
    expect(bench.report).toEqual({ reason: 'FAILED', artifact: expect.stringContaining('circular') });
  });

  it.each(['a\0b', 'half \ud83d', '\ude00 half'])('keeps %j in a result, a key and an error', async (text) => {
    const echo = benchFor((input) => input);
    await echo.take({ input: { [text]: text } });
    expect(echo.report.artifact).toEqual({ [text]: text });
    const failing = benchFor(() => Promise.reject(new Error(text)));
    await failing.take();
    expect(failing.report.artifact).toBe(text);
  });

  it('cuts a long error between characters', async () => {
    const bench = benchFor(() => Promise.reject(new Error('😀'.repeat(limits.detailChars))));
    await bench.take();
    expect(bench.report.artifact).toBe(`${'😀'.repeat(limits.detailChars / 2 - 1)}…`);
  });
});

describe('an attempt', () => {
  it('that outlasts its time-out is aborted and reported', async () => {
    let signal: AbortSignal | undefined;
    const bench = benchFor((_input, context) => ((signal = context.signal), never()));
    expect(await bench.take({ order: { timeoutMs: 2_500 } })).toBe('failed');
    expect(bench.report).toEqual({ reason: 'TIMED_OUT', artifact: 'it took over 2500 ms' });
    expect(signal?.aborted).toBe(true);
  });

  it('whose heartbeat is refused is aborted, and still reports what it spent', async () => {
    let signal: AbortSignal | undefined;
    const bench = benchFor((_input, context) => {
      signal = context.signal;
      context.addUsage({ tokens: 3, usd: 0.5 });
      return never();
    });
    bench.script = { heartbeat: () => refusal(), report: () => refusal() };
    expect(await bench.take()).toBe('refused');
    expect(signal?.aborted).toBe(true);
    expect(bench.sent('report')[0]?.usage).toEqual({ tokens: 3, microUsd: 500_000 });
  });

  it('answers a hint with one heartbeat, after its claim, and goes on if the hint was false', async () => {
    const bench: Bench = new Bench(tool({ name: 'look', run: () => bench.sleep(HEARTBEAT_MS / 2) }));
    bench.script.claim = () => bench.sleep(10).then(() => void expect(bench.sent('heartbeat')).toEqual([]));
    const outcome = bench.offer();
    bench.worker.hint('w.1');
    bench.process.after(100, () => bench.worker.hint('w.2'));
    expect(await bench.until(outcome)).toBe('completed');
    expect(bench.sent('heartbeat')).toHaveLength(1);
  });

  it('sends no heartbeat once it is reported', async () => {
    const bench = benchFor(() => 1);
    await bench.take();
    await bench.until(bench.sleep(3 * HEARTBEAT_MS));
    expect(bench.sent('heartbeat')).toEqual([]);
  });
});

describe('a worker that was paused and replaced', () => {
  /** What follows `pause` is the first thing that the worker does when it resumes. */
  function pausable(effect: boolean = false) {
    const started: unknown[] = [];
    const act = tool({ name: 'act', effect, run: (n) => started.push(n) });
    const run = specialist({
      name: 'clerk',
      run: async (_input, context) => {
        started.push('clerk');
        await context.call(act, 1);
        await context.call(act, 2);
      },
    });
    const bench = new Bench(run, act);
    const pause = (): undefined => {
      bench.process.skewMs += 10 * HEARTBEAT_MS;
      bench.script.heartbeat = bench.script.report = () => refusal();
    };
    return { bench, started, pause };
  }

  it('does not begin an assignment that waited out the pause', async () => {
    const { bench, started, pause } = pausable();
    bench.script.claim = pause;
    expect(await bench.take()).toBe('refused');
    expect(started).toEqual([]);
  });

  it('starts no further call', async () => {
    const { bench, started, pause } = pausable();
    bench.script.journal = pause;
    expect(await bench.take()).toBe('refused');
    expect(started).toEqual(['clerk', 1]);
  });

  it('does not take the remembered answer to a repeated journal entry as proof of its claim', async () => {
    const { bench, started, pause } = pausable();
    bench.script.journal = () => (bench.sent('journal').length === 1 ? (pause() ?? unavailable()) : ACKNOWLEDGED);
    expect(await bench.take()).toBe('refused');
    expect(started).toEqual(['clerk', 1]);
  });

  it('gives back a grant that waited out the pause', async () => {
    const { bench, started, pause } = pausable(true);
    bench.script.gate = pause;
    expect(await bench.take()).toBe('refused');
    expect(started).toEqual(['clerk']);
    expect(bench.sent('journal')).toMatchObject([{ idempotencyKey: 'key', outcome: EffectOutcome.NOT_HAPPENED }]);
  });

  it('goes on if it was not replaced after all', async () => {
    const { bench, started } = pausable();
    bench.script.journal = () => void (bench.process.skewMs += 10 * HEARTBEAT_MS);
    expect(await bench.take()).toBe('completed');
    expect(started).toEqual(['clerk', 1, 2]);
  });
});

describe('a worker that drains', () => {
  const drain = (bench: Bench, graceMs: number) => bench.until(bench.sleep(10).then(() => bench.worker.drain(graceMs)));

  it('lets work finish within the grace', async () => {
    const bench: Bench = benchFor(() => bench.sleep(400));
    const outcome = bench.offer();
    await drain(bench, 500);
    expect(await outcome).toBe('completed');
  });

  it('hands back what is still running, for another worker to take at once', async () => {
    const bench = benchFor((_input, context) => (context.addUsage({ tokens: 2 }), never()));
    const outcome = bench.offer();
    await drain(bench, 500);
    expect(await outcome).toBe('suspended');
    expect(bench.sent('suspend')).toEqual([{ resumeAtMs: 0, awaits: false, usage: { tokens: 2, microUsd: 0 } }]);
    expect(bench.sent('report')).toEqual([]);
  });

  it('hands back an order that comes with an answer after the grace, and does not start it', async () => {
    let runs = 0;
    const bench = benchFor(() => (++runs === 1 ? 1 : never()));
    const assignment = Assignment.fromPartial({
      heartbeatIntervalMs: HEARTBEAT_MS,
      order: { input: Buffer.from('{}'), timeoutMs: 60_000 },
    });
    bench.script.report = () =>
      bench.sleep(100).then(() => ({ $case: 'acknowledged', value: { next: { order: 2, attempt: 1, assignment } } }));
    void bench.offer();
    await drain(bench, 0);
    expect([runs, kinds(bench)]).toEqual([1, ['claim', 'report', 'suspend']]);
  });

  it('stays a moment for the outcome of an effect that is under way', async () => {
    const bench: Bench = new Bench(tool({ name: 'pay', effect: true, run: () => bench.sleep(400) }));
    void bench.offer();
    await drain(bench, 0);
    expect(bench.sent('journal')).toMatchObject([{ outcome: EffectOutcome.HAPPENED }]);
  });

  it('does not stay for an effect that never ends', async () => {
    const bench = new Bench(tool({ name: 'pay', effect: true, run: never }));
    const outcome = bench.offer();
    await drain(bench, 0);
    expect(await outcome).toBe('suspended');
  });

  it('gives an offer that it could not claim back to the queue', async () => {
    const bench = benchFor(() => 1);
    bench.script.claim = unavailable;
    void bench.offer();
    await drain(bench, 500);
    expect(bench.verdicts).toEqual(['nak']);
  });

  it('ends even if the manager is away', async () => {
    const bench = benchFor(() => 1);
    bench.script.report = unavailable;
    const outcome = bench.offer();
    await drain(bench, 500);
    expect(await bench.until(outcome)).toBe('refused');
  });
});
