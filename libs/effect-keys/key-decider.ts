import { encode } from '#lib/contracts/codec.js';
import type { ContentId, Decision, SealingKey } from '#lib/contracts/decision.js';
import {
  KeyEvent,
  type ClaimKeyRequest,
  type RecordKeyRequest,
  type ReleaseKeyRequest,
} from '#lib/contracts/generated/premise/v1/effect_key.js';
import { checkSize } from '#lib/contracts/limits.js';

export { effectKeyId } from '#lib/contracts/aggregate-ids.js';

export interface Holder {
  readonly runId: string;
  readonly serial: number;
}

export interface KeyState {
  holder: Holder | undefined;
  /** 0 until the holder's effect is recorded. */
  outputContent: ContentId;
  generation: number;
  /** A restore has lost a try of its effect. */
  doubted?: boolean;
  /** Each holder is barred by itself, since an earlier serial of its run may still be waiting for the key. */
  readonly barred: Set<string>;
}

export type KeyCommand =
  | ({ readonly kind: 'claim' } & ClaimKeyRequest)
  | ({ readonly kind: 'record'; readonly spareKeys?: SealingKey[] } & RecordKeyRequest)
  | ({ readonly kind: 'release' } & ReleaseKeyRequest)
  | { readonly kind: 'wake' };

/** What a claim found. */
export type Claim =
  | { readonly kind: 'held'; readonly generation: number; readonly doubted?: boolean }
  | { readonly kind: 'taken'; readonly runId: string }
  | { readonly kind: 'done'; readonly runId: string; readonly outputContent: ContentId };

/** The types of an effect key, as the log knows them. */
export interface KeyModel {
  state: KeyState;
  command: KeyCommand;
  event: KeyEvent;
  answer: Claim | undefined;
}

type Events<Result = void> = Generator<KeyEvent, Result, void>;

function nameOf({ runId, serial }: Holder): string {
  return `${serial} ${runId}`;
}

function holds({ holder }: KeyState, { runId, serial }: Holder): boolean {
  return holder?.runId === runId && holder.serial === serial;
}

function* claim(state: KeyState, { runId, serial }: Holder): Events<Claim> {
  const { holder, outputContent, generation } = state;
  if (state.barred.has(nameOf({ runId, serial }))) return { kind: 'taken', runId: holder?.runId ?? runId };
  if (!holder) yield { event: { $case: 'keyClaimed', value: { runId, serial } } };
  else if (outputContent) return { kind: 'done', runId: holder.runId, outputContent };
  else if (!holds(state, { runId, serial })) return { kind: 'taken', runId: holder.runId };
  return { kind: 'held', generation, ...(state.doubted && { doubted: true }) };
}

function* record(state: KeyState, request: Extract<KeyCommand, { kind: 'record' }>, decision: Decision): Events {
  if (!holds(state, request) || state.outputContent) return;
  checkSize("the effect's output", request.output.length);
  const key = request.spareKeys?.pop();
  const value = { outputContent: decision.store(request.output, key), subject: request.subject, key: key?.ref };
  yield { event: { $case: 'keyRecorded', value } };
}

function* release(state: KeyState, request: ReleaseKeyRequest): Events {
  const { runId, serial, undone } = request;
  if (!state.barred.has(nameOf(request))) yield { event: { $case: 'claimBarred', value: { runId, serial } } };
  if (!holds(state, request) || (state.outputContent && !undone)) return;
  yield { event: { $case: 'keyFreed', value: { generation: state.generation + (undone ? 1 : 0) } } };
}

function* decide(state: KeyState, command: KeyCommand, decision: Decision): Events<Claim | undefined> {
  if (command.kind === 'claim') return yield* claim(state, command);
  if (command.kind === 'record') yield* record(state, command, decision);
  if (command.kind === 'release') yield* release(state, command);
  return undefined;
}

function evolve(state: KeyState, { event }: KeyEvent): KeyState {
  switch (event?.$case) {
    case 'keyClaimed':
      return { ...state, holder: event.value };
    case 'keyRecorded':
      return { ...state, outputContent: event.value.outputContent, doubted: false };
    case 'keyDoubted':
      return { ...state, doubted: true };
    case 'keyFreed':
      return { ...state, holder: undefined, outputContent: 0, generation: event.value.generation };
    case 'claimBarred':
      state.barred.add(nameOf(event.value));
      return state;
    case undefined:
      throw new Error('it is of a kind that this build does not know');
  }
}

/** The rules of an effect key, in the shape that the log takes. Every command is safe to repeat without an id. */
export const keyDecider = {
  stateVersion: 1,
  rememberedCommands: 0,
  wake: { kind: 'wake' } satisfies KeyCommand as KeyCommand,
  initial: (): KeyState => ({ holder: undefined, outputContent: 0, generation: 0, barred: new Set() }),
  decide,
  evolve,
  encodeEvent: (event: KeyEvent): Uint8Array => encode(KeyEvent, event),
  decodeEvent: (bytes: Uint8Array): KeyEvent => KeyEvent.decode(bytes),
  contentInUse: (state: KeyState): ContentId[] => [state.outputContent],
  wakeAtMs: (): number => 0,
  busy: (): boolean => false,
};
