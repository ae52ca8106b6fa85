import { describe, expect, it } from 'vitest';
import { slowRecoveries, violationsIn } from './checker.js';
import type { Case, Fault, Found } from './history.js';

const ending = { status: 'succeeded', reason: null, result: 'r' };
const call = (idempotencyKey = 'k', atMs = 50) => ({ ref: 'r', idempotencyKey, atMs });
const fault = (fields: Partial<Fault>): Fault => ({ kind: 'pause', hosts: [], fromMs: 20, toMs: 30, ...fields });

function judge(given: Partial<Case>, { calls = [call()], found = {} as Partial<Found>, faults = [] as Fault[] } = {}) {
  const each: Case = {
    kind: 'pay',
    tenant: 't',
    key: 'c',
    ref: 'r',
    beganAtMs: 10,
    acknowledged: ['run'],
    ending,
    ...given,
  };
  const seen = new Map([[each, { run: each.ending ?? ending, listed: true, ...found }]]);
  return violationsIn({ cases: [each], found: seen, calls, faults }).map(({ kind }) => kind);
}

describe('the checker', () => {
  it('passes what is promised', () => {
    expect(judge({})).toEqual([]);
    expect(judge({ kind: 'reserve' }, { calls: [call(), call()] })).toEqual([]);
    expect(judge({ kind: 'corrected' }, { calls: [] })).toEqual([]);
    expect(judge({ unknownAtMs: 40 }, { faults: [fault({})] })).toEqual([]);
  });

  it('finds an effect too many, too few or too early', () => {
    expect(judge({}, { calls: [call(), call()] })).toEqual(['repeated_effect']);
    expect(judge({ kind: 'reserve' }, { calls: [call('a'), call('b')] })).toEqual(['repeated_effect']);
    expect(judge({ kind: 'retracted' })).toEqual(['superseded_effect']);
    expect(judge({ kind: 'approved', approvedAtMs: 60 })).toEqual(['unapproved_effect']);
    expect(judge({}, { calls: [] })).toEqual(['failed']);
  });

  it('finds each kind of lost write', () => {
    const lost = [
      judge({}, { found: { run: undefined } }),
      judge({}, { found: { listed: false } }),
      judge({}, { found: { run: { ...ending, status: 'running' } } }),
      judge({ acknowledged: ['approval'] }, { found: { approval: 'open' } }),
      judge({ acknowledged: ['memory'] }),
      judge({ acknowledged: ['evidence'] }),
      judge({ kind: 'corrected', acknowledged: ['withdrawal'] }, { calls: [], found: { memory: 'standing' } }),
      judge({ kind: 'retracted', acknowledged: ['withdrawal'] }, { calls: [], found: { evidence: 'standing' } }),
    ];
    expect(lost).toEqual(lost.map(() => ['lost_write']));
  });

  it('finds a run that is stuck, that failed, or that lost an outcome with no fault to blame', () => {
    expect(judge({ ending: undefined })).toEqual(['stuck']);
    expect(judge({ ending: { ...ending, status: 'failed' } })).toEqual(['failed']);
    expect(judge({ unknownAtMs: 40 }, { faults: [fault({ fromMs: 41, toMs: 50 })] })).toEqual(['failed']);
    expect(judge({ unknownAtMs: 40 }, { faults: [fault({ kind: 'rolling-restart' })] })).toEqual(['failed']);
  });

  it('holds each end of a manager to its own time', () => {
    const ends = [
      fault({ kind: 'kill-manager', resumedInMs: 9_000 }),
      fault({ kind: 'stop-manager', resumedInMs: 1_001 }),
    ];
    expect(slowRecoveries(ends)).toMatchObject([{ about: expect.stringContaining('stop-manager') }]);
  });
});
