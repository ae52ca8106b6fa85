// Judges a history. Of Premise it knows only which hosts a worker depends on.
import { isDeepStrictEqual } from 'node:util';
import { booked, type BankCall } from './bank.js';
import type { Case, Fault, Found, Route } from './history.js';
import type { FaultKind } from './options.js';

export const RESUME_WITHIN_MS: Partial<Record<FaultKind, number>> = { 'kill-manager': 10_000, 'stop-manager': 1_000 };

/** A worker that wakes from a pause makes its calls at about the time when the fault is recorded as over. */
const WAKING_MS = 5_000;

export interface Violation {
  readonly kind:
    | 'lost_write'
    | 'repeated_effect'
    | 'superseded_effect'
    | 'unapproved_effect'
    | 'unexplained_unknown'
    | 'stuck'
    | 'failed'
    | 'slow_recovery'
    | 'crash';
  readonly about: string;
  readonly detail: string;
}

export interface Evidence {
  readonly cases: readonly Case[];
  readonly found: ReadonlyMap<Case, Found>;
  readonly calls: readonly BankCall[];
  readonly faults: readonly Fault[];
  readonly routes: readonly Route[];
}

type Problem = readonly [Violation['kind'], string];

export function violationsIn({ cases, found, calls, faults, routes }: Evidence): Violation[] {
  const byRef = new Map<string, BankCall[]>();
  for (const call of calls) byRef.set(call.ref, [...(byRef.get(call.ref) ?? []), call]);
  const violations = cases.flatMap((each) =>
    [
      ...ending(each),
      ...effects(each, booked(byRef.get(each.ref) ?? [])),
      ...unknowns(each, byRef.get(each.ref) ?? [], faults, routes),
      ...writes(each, found.get(each) ?? { listed: false }),
    ].map(([kind, detail]) => ({ kind, about: `${each.kind} ${each.key} (run ${each.runId})`, detail })),
  );
  const doubted = new Set(cases.flatMap(({ ref, unknowns }) => (Object.keys(unknowns).length > 0 ? [ref] : [])));
  for (const { ref, fate } of calls) {
    if (fate === 'answered' || doubted.has(ref)) continue;
    violations.push({ kind: 'failed', about: ref, detail: 'the bank never answered, and yet no outcome was unknown' });
  }
  return violations;
}

export function slowRecoveries(faults: readonly Fault[]): Violation[] {
  return faults
    .filter(({ kind, resumedInMs = 0 }) => resumedInMs > (RESUME_WITHIN_MS[kind] ?? Infinity))
    .map(({ kind, hosts, resumedInMs }) => ({
      kind: 'slow_recovery',
      about: `${kind} ${hosts.join()}`,
      detail: `work resumed after ${resumedInMs} ms`,
    }));
}

function* ending({ failure, ending, ref }: Case): Iterable<Problem> {
  if (failure) yield ['failed', failure];
  else if (!ending) yield ['stuck', 'it did not end'];
  else if (ending.status !== 'succeeded') yield ['failed', `it is ${ending.status}: ${ending.reason}`];
  else if (ending.result !== ref) yield ['failed', `its result is ${JSON.stringify(ending.result)}`];
}

/** Each needs a fault that came between the worker which had the effect and the manager, while the effect was open. */
function* unknowns(
  each: Case,
  calls: readonly BankCall[],
  faults: readonly Fault[],
  routes: readonly Route[],
): Iterable<Problem> {
  let sinceMs = each.beganAtMs;
  for (const [id, { seenAtMs }] of Object.entries(each.unknowns)) {
    // Without a call, its worker was stopped on the way from the gate to the bank, and may be any of the tenant's.
    const call = calls.findLast(({ atMs }) => atMs >= sinceMs && atMs <= seenAtMs);
    const openedAtMs = call ? call.atMs - WAKING_MS : sinceMs;
    sinceMs = seenAtMs;
    const suspects = routes.filter(({ tenant, address }) => (call ? address === call.from : tenant === each.tenant));
    const explains = (fault: Fault): boolean =>
      fault.fromMs <= seenAtMs && fault.toMs >= openedAtMs && suspects.some((route) => silences(fault, route));
    if (!faults.some(explains)) yield ['unexplained_unknown', `no fault explains why its effect ${id} was unknown`];
  }
}

function silences({ kind, hosts }: Fault, { worker, brokers, gateway }: Route): boolean {
  if (kind === 'clock-skew') return false;
  // A worker that stops gracefully finishes its effects, and has other brokers to turn to.
  const needed = kind === 'rolling-restart' ? [gateway] : [worker, gateway, ...brokers];
  return hosts.some((host) => needed.includes(host));
}

function* effects({ kind, ending, approvedAtMs }: Case, calls: readonly BankCall[]): Iterable<Problem> {
  if (kind === 'corrected' || kind === 'retracted') {
    if (calls.length > 0) yield ['superseded_effect', 'its effect ran after its premise was withdrawn'];
    return;
  }
  // A provider that is sent the same key again does nothing, which is all that an idempotent tool promises.
  const times = kind === 'reserve' ? new Set(calls.map(({ idempotencyKey }) => idempotencyKey)).size : calls.length;
  if (times > 1) yield ['repeated_effect', `its effect happened ${times} times`];
  if (times === 0 && ending?.status === 'succeeded') yield ['failed', 'it succeeded, and its effect never happened'];
  if (kind === 'approved' && calls.some(({ atMs }) => atMs < (approvedAtMs ?? Infinity))) {
    yield ['unapproved_effect', 'its effect came before its approval'];
  }
}

function* writes({ acknowledged, kind, ending }: Case, found: Found): Iterable<Problem> {
  const has = (write: Case['acknowledged'][number]): boolean => acknowledged.includes(write);
  if (has('run') && !(found.run && found.listed)) yield ['lost_write', 'the run is gone, or is not listed'];
  if (ending && found.run && !isDeepStrictEqual(found.run, ending)) yield ['lost_write', 'its ending has changed'];
  if (has('approval') && found.approval !== 'approved') yield ['lost_write', `its approval is ${found.approval}`];
  if (has('memory') && !found.memory) yield ['lost_write', 'its memory record is gone'];
  if (has('evidence') && !found.evidence) yield ['lost_write', 'its evidence is gone'];
  const isWithdrawn = kind === 'corrected' ? found.memory === 'corrected' : found.evidence === 'retracted';
  if (has('withdrawal') && !isWithdrawn) yield ['lost_write', 'its withdrawal is undone'];
}
