import { describe, expect, it } from 'vitest';
import { RunEvent } from '#lib/contracts/generated/premise/v1/run_events.js';
import { describeStuck } from './describe-stuck.js';
import { keyErrands } from './due.js';
import { runDecider } from './run-decider.js';
import { approve, cancel, claim, clerk, gate, giveUp, keySays, look, lose, pay, perform } from './testing/actions.js';
import { planOf, report, rest, settle, start, wait, type Action } from './testing/actions.js';
import { given } from './testing/scenario.js';

const restore: Action = (run) => run.append(RunEvent.create({ event: { $case: 'runHeld', value: {} } }));
const release: Action = (run) => run.execute({ kind: 'release' });
const retry =
  (compensated = false): Action =>
  (run) =>
    run.execute({ kind: 'retry', effect: 0, compensated });
const retried =
  (outputJson?: string): Action =>
  (run) => {
    const submitKey = [...run.state.undoFailed][0]?.undoRetry?.submitKey ?? '';
    return run.execute({ kind: 'retried', submitKey, outputJson });
  };

describe('a held run', () => {
  const checked = planOf([look('check'), pay('pay', { needs: ['check'] })]);

  it('goes on to the gate, and passes it only once it is released', () => {
    const run = given(start(checked), restore, report('check'));
    expect([run.working, run.effects, run.seen.status]).toEqual([[], ['pay pay held'], 'waiting']);
    run.refuses(settle('pay', false), 'refused', 'release the run');
    expect(run.when(release, perform('pay')).seen.status).toBe('succeeded');
    expect(runDecider.stuck(run.run.state)).toBe(false);
  });

  it('stops an order that was on offer when the backup was made', () => {
    const run = given(start(planOf([pay('pay')])), restore, claim('pay'));
    run.when(gate('pay')).thenRefused('BUSY', 'effectHeld pay', 'callHeld pay');
    expect(run.when(rest('pay')).seen.reason).toContain('is held');
  });

  it('repeats no grant, and tries nothing again that is idempotent', () => {
    const run = given(start(planOf([{ id: 'put', tool: 'put' }])), claim('put'), gate('put', { tool: 'put' }), restore);
    expect(run.when(gate('put', { tool: 'put' })).answer?.refusal).toBeDefined();
    expect([run.when(lose('put'), wait(60_000)).working, run.effects]).toEqual([[], ['put put unknown']]);
    expect(describeStuck('r', run.run.state).map(({ effect }) => effect)).toEqual([0, 1]);
    expect(run.when(settle('put', true)).seen.status).toBe('succeeded');
  });

  it('takes an effect that has happened on record, holds the next, and holds its compensation too', () => {
    const run = given(
      start(planOf([look('check'), { id: 'a', tool: 'book', needs: ['check'] }, pay('b', { needs: ['a'] })])),
      restore,
    );
    expect(run.when(report('check'), settle('a', true)).effects).toEqual(['a book happened', 'b pay held']);
    expect([run.when(cancel).effects, run.working]).toEqual([['a book happened', 'a unbook held'], []]);
    expect(run.when(settle('a', true)).seen.status).toBe('cancelled');
    expect(run.effects[0]).toBe('a book compensated');
  });

  it('keeps its key while it waits, and tells the key of what has happened', () => {
    const run = given(
      start(planOf([{ id: 'back', tool: 'refund', input: { order: 1, amount: 99 } }])),
      restore,
      approve(1),
    );
    run.when(keySays({ outcome: 'held', generation: 0 }));
    expect([run.effects, keyErrands(run.run.state)]).toEqual([['back refund held'], []]);
    expect(keyErrands(run.when(settle('back', true)).run.state).map(({ kind }) => kind)).toEqual(['record']);
  });

  it("needs to be told which of an agent's calls is meant", () => {
    const run = given(start(planOf([clerk('work', { tools: ['pay'] })])), restore, claim('work'));
    run.when(gate('work'), gate('work', { call: 2, input: 2 }), rest('work'));
    run.refuses(settle('work', true), 'refused', 'name one of 1, 2');
    expect(run.when(settle('work', true, '"paid"', 2)).effects).toEqual(['work pay happened', 'work pay held']);
    expect(run.working).toEqual(['work']);
  });
});

describe('a compensation that has failed', () => {
  const compensate = { tool: 'put', expect: 'output == "undone"' };
  const failed = () =>
    given(start(planOf([pay('pay', { compensate }), look('bad')])), perform('pay'), giveUp('bad'), giveUp('undo:pay'));

  it('is stuck until a retry meets what the plan expects', () => {
    const run = failed();
    for (const output of [undefined, '"refused"']) {
      expect(runDecider.busy(run.when(retry()).run.state)).toBe(true);
      run.when(retry()).then().refuses(retry(true), 'refused', 'is being tried again');
      expect(run.when(retried(output)).effects).toEqual(['pay pay compensation_failed']);
      expect([runDecider.stuck(run.run.state), runDecider.busy(run.run.state)]).toEqual([true, false]);
    }
    expect(run.when(retry(), retried('"undone"')).effects).toEqual(['pay pay compensated']);
    expect([runDecider.stuck(run.run.state), run.seen.status]).toEqual([false, 'failed']);
  });

  it("counts as done on an operator's word", () => {
    expect(failed().when(retry(true)).effects).toEqual(['pay pay compensated']);
  });
});
