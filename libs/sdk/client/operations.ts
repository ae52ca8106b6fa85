import { randomUUID } from 'node:crypto';
import * as wire from '#lib/contracts/generated/premise/v1/operations_service.js';
import { stringifyJson } from '#lib/contracts/json.js';
import { PremiseError } from '#lib/platform/errors.js';
import type { CallOptions, ServiceCall } from './client.js';
import { checkWhole } from './submission.js';
import { word } from './views.js';

const { methods } = wire.OperationsServiceDefinition;

export type StuckKind = Lowercase<Exclude<keyof typeof wire.StuckKind, 'UNSPECIFIED' | 'UNRECOGNIZED'>>;

/** Something that cannot go on by itself. */
export interface StuckWork {
  kind: StuckKind;
  /** A run's id, or `trigger:NAME`, `scope:NAME` or `workspace:NAME`. */
  id: string;
  stepId: string | null;
  /** The id of the effect. */
  effect: number | null;
  /** Of the tool, specialist or planner. */
  name: string | null;
  /** What the tool's provider knows the effect by. */
  idempotencyKey: string | null;
  message: string;
}

export interface StuckOptions extends CallOptions {
  /** Default: all. */
  kinds?: readonly StuckKind[];
}

export interface RetryOptions extends CallOptions {
  /** Only this effect. Default: all of the run's. */
  effect?: number;
  /** The failed compensations have been made by other means, so they are recorded and not tried. */
  compensated?: boolean;
}

export interface RetryOutcome {
  kind: StuckKind;
  effect: number | null;
  /** False if it has failed again, or is still under way. */
  resolved: boolean;
  /** The run that tries a compensation. */
  runId: string | null;
  message: string;
}

export interface RecordKeyOptions extends CallOptions {
  /** What later calls get as the effect's output. Default: null. */
  output?: unknown;
  /** Whose data the output is. */
  subject?: string;
}

/** For a tenant's admins: the work that cannot go on by itself. */
export class Operations {
  constructor(private readonly call: ServiceCall) {}

  /** With `truncated` there is more, which shows once this is dealt with. An operator also learns of `otherTenants` with such work. */
  async stuck(options: StuckOptions = {}): Promise<{ work: StuckWork[]; truncated: boolean; otherTenants: string[] }> {
    const kinds = (options.kinds ?? []).map(wireKindOf);
    const { work, truncated, otherTenants } = await this.call(methods.listStuck, { kinds }, options);
    const views = work.map(({ kind, id, stepId, effect, name, idempotencyKey, message }) => ({
      ...{ kind: word<StuckKind>(wire.StuckKind, kind), id, stepId: stepId || null, effect: effect || null },
      ...{ name: name || null, idempotencyKey: idempotencyKey || null, message },
    }));
    return { work: views, truncated, otherTenants };
  }

  /** Tries a stalled view, a failed compensation or a reconciler's look-up again, and waits a few seconds for it. */
  async retry(id: string, { effect = 0, compensated = false, ...options }: RetryOptions = {}): Promise<RetryOutcome[]> {
    checkWhole('effect', effect, 0, 2 ** 32 - 1);
    const { outcomes } = await this.call(methods.retryStuck, { id, effect, compensated, key: randomUUID() }, options);
    return outcomes.map(({ kind, effect: number, resolved, runId, message }) => ({
      ...{
        kind: word<StuckKind>(wire.StuckKind, kind),
        effect: number || null,
        resolved,
        runId: runId || null,
        message,
      },
    }));
  }

  /** Releases a run, or `trigger:NAME`, that a restore has held. False if it was not held. */
  async release(id: string, options: CallOptions = {}): Promise<boolean> {
    return (await this.call(methods.releaseHeld, { id }, options)).released;
  }

  /** Says that a key's effect has happened, in a run that a restore has lost. False if that was on record. */
  async recordKey(name: string, { output, subject = '', ...options }: RecordKeyOptions = {}): Promise<boolean> {
    const request = { name, subject, outputJson: output === undefined ? '' : stringifyJson(output) };
    return (await this.call(methods.recordEffectKey, request, options)).recorded;
  }
}

function wireKindOf(kind: StuckKind): wire.StuckKind {
  const value: unknown = Reflect.get(wire.StuckKind, String(kind).toUpperCase());
  if (typeof value === 'number') return value;
  throw new PremiseError('input_invalid', `${JSON.stringify(kind)} is not a kind of stuck work`);
}
