import { encode } from '#lib/contracts/codec.js';
import type { ContentId, Decision } from '#lib/contracts/decision.js';
import { TriggerEvent } from '#lib/contracts/generated/premise/v1/trigger_events.js';
import { pause, put, type PauseCommand, type PutCommand } from './definition.js';
import { followingOf } from './feed.js';
import { deliver, dueAtMs, refuse, tick, type DeliverCommand, type Outcome, type Refusal } from './firing.js';
import { follow, type FeedCommand } from './following.js';
import { event, evolve, existing, initialState, type Events, type TriggerState } from './state.js';

export type TriggerCommand =
  | PutCommand
  | DeliverCommand
  | FeedCommand
  | PauseCommand
  | { readonly kind: 'delete' }
  | { readonly kind: 'release' }
  /** What came of submitting a pending firing's run. */
  | { readonly kind: 'settle'; readonly number: number; readonly refusal?: Refusal }
  /** Records why a delivery was refused. */
  | { readonly kind: 'refuse'; readonly refusal: Refusal }
  | { readonly kind: 'wake' };

export interface TriggerAnswer {
  /** Of a put that made a secret. */
  readonly madeSecretContent?: ContentId;
  /** Of a delivery. */
  readonly outcome?: Outcome;
}

/** The types of a trigger, as the log knows them. */
export interface TriggerModel {
  state: TriggerState;
  command: TriggerCommand;
  event: TriggerEvent;
  answer: TriggerAnswer;
}

function* decide(state: TriggerState, command: TriggerCommand, decision: Decision): Events<TriggerAnswer> {
  switch (command.kind) {
    case 'put':
      return { madeSecretContent: yield* put(state, command, decision) };
    case 'deliver':
      return { outcome: yield* deliver(state, command, decision) };
    case 'pause':
      yield* pause(state, command, decision);
      break;
    case 'feed':
      yield* follow(state, command, decision);
      break;
    case 'delete':
      existing(state);
      yield event('triggerDeleted', {});
      break;
    case 'release':
      existing(state);
      if (state.held) yield event('triggerHeld', { held: false });
      break;
    case 'settle':
      if (!state.pending.has(command.number)) break;
      if (command.refusal) yield* refuse(command.number, command.refusal, decision);
      else yield event('firingStarted', { number: command.number });
      break;
    case 'refuse':
      if (state.put) yield* refuse(state.lastFiring + 1, command.refusal, decision);
      break;
    case 'wake':
      yield* tick(state, decision);
      break;
  }
  return {};
}

function* contentInUse({ put, pending, settled }: TriggerState): Iterable<ContentId> {
  if (put) yield* [put.specContent, put.secretContent];
  for (const { specContent, inputContent } of pending.values()) yield* [specContent, inputContent];
  for (const { refusal } of settled) if (refusal) yield refusal.messageContent;
}

/** The rules of a trigger, in the shape that the log takes. */
export const triggerDecider = {
  stateVersion: 3,
  // A trigger has no end, so the ids of older deliveries are looked up in the index.
  rememberedCommands: 1_000,
  wake: { kind: 'wake' } satisfies TriggerCommand as TriggerCommand,
  initial: initialState,
  decide,
  evolve,
  encodeEvent: (decided: TriggerEvent): Uint8Array => encode(TriggerEvent, decided),
  decodeEvent: (bytes: Uint8Array): TriggerEvent => TriggerEvent.decode(bytes),
  contentInUse,
  wakeAtMs: dueAtMs,
  busy: (state: TriggerState): boolean => state.pending.size > 0 || followingOf(state) !== undefined,
  stuck: ({ held, put }: TriggerState): boolean => held && put !== undefined,
};
