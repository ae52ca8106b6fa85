import { describe, expect, it } from 'vitest';
import type { BankCall } from './bank.js';
import { slowRecoveries, violationsIn } from './checker.js';
import type { Case, Fault, Found } from './history.js';

const ending = { status: 'succeeded', reason: null, result: 'r' };
const call = (fields: Partial<BankCall> = {}): BankCall => ({
  ...{ ref: 'r', idempotencyKey: 'k', idempotent: false, from: 'address-1', atMs: 50_000, fate: 'answered' },
  ...fields,
});
const fault = (fields: Partial<Fault>): Fault => ({
  kind: 'pause',
  hosts: ['worker-1'],
  fromMs: 50_100,
  toMs: 55_000,
  ...fields,
});
const routes = [
  { tenant: 't', worker: 'worker-1', address: 'address-1', brokers: ['nats'] },
  { tenant: 't', worker: 'worker-2', address: 'address-2', brokers: ['nats'] },
  { tenant: 'u', worker: 'remote', address: 'address-3', brokers: ['nats'], gateway: 'gateway' },
];
const unknowns = { 1: { seenAtMs: 60_000 } };

function judge(given: Partial<Case>, { calls = [call()], found = {} as Partial<Found>, faults = [] as Fault[] } = {}) {
  const each: Case = {
    kind: 'pay',
    tenant: 't',
    key: 'c',
    ref: 'r',
    beganAtMs: 10,
    acknowledged: ['run'],
    unknowns: {},
    ending,
    ...given,
  };
  const seen = new Map([[each, { run: each.ending ?? ending, listed: true, ...found }]]);
  return violationsIn({ cases: [each], found: seen, calls, faults, routes }).map(({ kind }) => kind);
}

describe('the checker', () => {
  it('passes what is promised', () => {
    expect(judge({})).toEqual([]);
    expect(judge({ kind: 'reserve' }, { calls: [call(), call()] })).toEqual([]);
    expect(judge({ kind: 'corrected' }, { calls: [] })).toEqual([]);
  });

  it('finds an effect too many, too few or too early', () => {
    expect(judge({}, { calls: [call(), call()] })).toEqual(['repeated_effect']);
    expect(judge({ kind: 'reserve' }, { calls: [call(), call({ idempotencyKey: 'b' })] })).toEqual(['repeated_effect']);
    expect(judge({ kind: 'retracted' })).toEqual(['superseded_effect']);
    expect(judge({ kind: 'approved', approvedAtMs: 60_000 })).toEqual(['unapproved_effect']);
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

  it('finds a run that is stuck or that failed', () => {
    expect(judge({ ending: undefined })).toEqual(['stuck']);
    expect(judge({ ending: { ...ending, status: 'failed' } })).toEqual(['failed']);
  });

  it('excuses an unknown outcome only by a fault that silenced its worker while it was open', () => {
    const by = (fields: Partial<Fault>, from = 'address-1') =>
      judge({ unknowns }, { calls: [call({ from })], faults: [fault(fields)] });
    const excused = [by({}), by({ hosts: ['nats'] }), by({ kind: 'rolling-restart', hosts: ['gateway'] }, 'address-3')];
    expect(excused).toEqual([[], [], []]);
    const unexcused = [
      judge({ unknowns }),
      by({ fromMs: 60_001, toMs: 70_000 }),
      by({ fromMs: 30_000, toMs: 40_000 }),
      by({ hosts: ['worker-2', 'gateway', 'manager', 'postgres'] }),
      by({ kind: 'clock-skew' }),
      by({ kind: 'rolling-restart', hosts: ['worker-1', 'nats'] }),
    ];
    expect(unexcused).toEqual(unexcused.map(() => ['unexplained_unknown']));
  });

  it("blames any of its tenant's workers for an unknown effect that never reached the bank", () => {
    const by = (host: string) =>
      judge({ unknowns }, { calls: [call({ atMs: 70_000 })], faults: [fault({ hosts: [host] })] });
    expect([by('worker-2'), by('remote')]).toEqual([[], ['unexplained_unknown']]);
  });

  it('wants a call that the bank never answered to be unknown, and made again only if it was lost', () => {
    const [faults, again] = [[fault({})], call({ atMs: 70_000 })];
    expect(judge({ unknowns }, { faults, calls: [call({ fate: 'unanswered' })] })).toEqual([]);
    expect(judge({ unknowns }, { faults, calls: [call({ fate: 'lost' }), again] })).toEqual([]);
    expect(judge({ unknowns }, { faults, calls: [call({ fate: 'unanswered' }), again] })).toEqual(['repeated_effect']);
    expect(judge({ unknowns }, { faults, calls: [call({ fate: 'lost' })] })).toEqual(['failed']);
    expect(judge({}, { faults, calls: [call({ fate: 'unanswered' })] })).toEqual(['failed']);
  });

  it('holds each end of a manager to its own time', () => {
    const ends = [
      fault({ kind: 'kill-manager', resumedInMs: 9_000 }),
      fault({ kind: 'stop-manager', resumedInMs: 1_001 }),
    ];
    expect(slowRecoveries(ends)).toMatchObject([{ about: expect.stringContaining('stop-manager') }]);
  });
});
