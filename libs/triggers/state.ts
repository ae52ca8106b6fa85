import type { ContentId } from '#lib/contracts/decision.js';
import type * as events from '#lib/contracts/generated/premise/v1/trigger_events.js';
import { PremiseError } from '#lib/platform/errors.js';

/** How many firings a trigger shows. */
export const SHOWN_FIRINGS = 20;

export interface PendingFiring extends events.TriggerFired {
  readonly timeMs: number;
  readonly specContent: ContentId;
  /** Its run starts held. */
  held: boolean;
}

export interface SettledFiring {
  readonly number: number;
  readonly timeMs: number;
  readonly submitKey: string;
  readonly refusal: events.FiringRefused | undefined;
}

export interface TriggerState {
  /** Absent before the first put, and after a delete. */
  put: events.TriggerPut | undefined;
  paused: boolean;
  /** After a restore, and until it is released, its runs start held. */
  held: boolean;
  nextFiringAtMs: number;
  /** Its place in its feed, if its source is one. */
  cursor: number;
  /** It never starts again, so no submit key is used twice. */
  lastFiring: number;
  /** The runs that are owed. */
  readonly pending: Map<number, PendingFiring>;
  /** The latest few. */
  settled: SettledFiring[];
  /** When each key last fired, by its digest, oldest first. Each firing drops those that have cooled. */
  readonly cooling: Map<string, number>;
}

type Payload = NonNullable<events.TriggerEvent['event']>;

/** Events as they are decided. Each is applied to the state before the next line runs. */
export type Events<Result = void> = Generator<events.TriggerEvent, Result, void>;

export function event<Kind extends Payload['$case']>(
  $case: Kind,
  value: Extract<Payload, { $case: Kind }>['value'],
): events.TriggerEvent {
  return { event: { $case, value } as Payload };
}

export function initialState(): TriggerState {
  return {
    put: undefined,
    paused: false,
    held: false,
    nextFiringAtMs: 0,
    cursor: 0,
    lastFiring: 0,
    pending: new Map(),
    settled: [],
    cooling: new Map(),
  };
}

/** What was last put, if the trigger exists. */
export function existing({ put }: TriggerState): events.TriggerPut {
  if (put) return put;
  throw new PremiseError('not_found', 'there is no trigger with that name');
}

/** Updates in place, since the rules go on with the same object. */
export function evolve(state: TriggerState, { event }: events.TriggerEvent, timeMs: number): TriggerState {
  switch (event?.$case) {
    case 'triggerPut':
      return Object.assign(state, { put: event.value });
    case 'triggerScheduled':
    case 'triggerPaused':
    case 'feedFollowed':
      return Object.assign(state, event.value);
    case 'triggerHeld':
      for (const firing of state.pending.values()) firing.held ||= event.value.held;
      return Object.assign(state, event.value);
    case 'triggerDeleted':
      return Object.assign(state, initialState(), { lastFiring: state.lastFiring, pending: state.pending });
    case 'triggerFired':
      return fired(state, event.value, timeMs);
    case 'firingStarted':
      return settled(state, event.value.number, undefined, timeMs);
    case 'firingRefused':
      return settled(state, event.value.number, event.value, timeMs);
    case undefined:
      throw new Error('it is of a kind that this build does not know');
  }
}

function fired(state: TriggerState, firing: events.TriggerFired, timeMs: number): TriggerState {
  const { specContent, cooldownMs } = existing(state);
  state.lastFiring = firing.number;
  state.pending.set(firing.number, { ...firing, timeMs, specContent, held: state.held });
  for (const [digest, firedAtMs] of state.cooling) {
    if (firedAtMs + cooldownMs > timeMs) break;
    state.cooling.delete(digest);
  }
  if (firing.cooldownDigest) state.cooling.set(firing.cooldownDigest, timeMs);
  return state;
}

function settled(
  state: TriggerState,
  number: number,
  refusal: events.FiringRefused | undefined,
  nowMs: number,
): TriggerState {
  const { timeMs = nowMs, submitKey = '' } = state.pending.get(number) ?? {};
  state.pending.delete(number);
  state.lastFiring = Math.max(state.lastFiring, number);
  state.settled = [...state.settled, { number, timeMs, submitKey, refusal }].slice(-SHOWN_FIRINGS);
  return state;
}
