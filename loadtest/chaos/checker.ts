// Judges a history. It knows nothing of how Premise works.
import { isDeepStrictEqual } from 'node:util';
import type { BankCall } from './bank.js';
import type { Case, Fault, Found } from './history.js';
import type { FaultKind } from './options.js';

export const RESUME_WITHIN_MS: Partial<Record<FaultKind, number>> = { 'kill-manager': 10_000, 'stop-manager': 1_000 };

/** Those that can come between a worker's effect and its word of it. */
const HARMLESS: readonly FaultKind[] = ['stop-manager', 'rolling-restart'];

export interface Violation {
  readonly kind:
    | 'lost_write'
    | 'repeated_effect'
    | 'superseded_effect'
    | 'unapproved_effect'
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
}

type Problem = readonly [Violation['kind'], string];

export function violationsIn({ cases, found, calls, faults }: Evidence): Violation[] {
  const byRef = new Map<string, BankCall[]>();
  for (const call of calls) byRef.set(call.ref, [...(byRef.get(call.ref) ?? []), call]);
  return cases.flatMap((each) =>
    [
      ...ending(each, faults),
      ...effects(each, byRef.get(each.ref) ?? []),
      ...writes(each, found.get(each) ?? { listed: false }),
    ].map(([kind, detail]) => ({ kind, about: `${each.kind} ${each.key} (run ${each.runId})`, detail })),
  );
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

function* ending({ failure, ending, ref, beganAtMs, unknownAtMs }: Case, faults: readonly Fault[]): Iterable<Problem> {
  if (failure) yield ['failed', failure];
  else if (!ending) yield ['stuck', 'it did not end'];
  else if (ending.status !== 'succeeded') yield ['failed', `it is ${ending.status}: ${ending.reason}`];
  else if (ending.result !== ref) yield ['failed', `its result is ${JSON.stringify(ending.result)}`];
  const excuses = ({ kind, fromMs, toMs }: Fault): boolean =>
    !HARMLESS.includes(kind) && fromMs <= (unknownAtMs ?? 0) && toMs >= beganAtMs;
  if (unknownAtMs && !faults.some(excuses)) yield ['failed', 'its effect was unknown, and no fault explains that'];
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
