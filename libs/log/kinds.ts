// One log that holds several kinds of aggregate, each with rules of its own.
import { encode, type Codec } from '#lib/contracts/codec.js';
import { PremiseError } from '#lib/platform/errors.js';
import type { Address, Decider, Model } from './decider.js';
import type { Partition } from './partition.js';
import type { Views } from './postgres/database.js';

/** A state or an event, with the kind of aggregate that it belongs to. */
export interface Tagged {
  readonly kind: string;
  readonly value: unknown;
}

/** The types of such a log. A command needs no tag, since `Aggregates` gives each kind only its own. */
export interface TaggedModel {
  state: Tagged;
  command: unknown;
  event: Tagged;
  answer: unknown;
}

/** A partition, as if it held only one kind of aggregate. */
export type Aggregates<M extends Model> = Pick<
  Partition<M>,
  | 'number'
  | 'stopped'
  | 'position'
  | 'nowMs'
  | 'head'
  | 'projected'
  | 'execute'
  | 'admit'
  | 'erase'
  | 'withSpareKeys'
  | 'read'
  | 'retire'
  | 'events'
>;

/** The stored form of an event: a message with one field of bytes for each kind. */
type Envelope<Kind> = { event: { $case: Kind; value: Uint8Array } | undefined };

const WAKE = Symbol('wake');

/** The kinds of one service. `Models` has the types of each. */
export class Kinds<Models extends { [Kind in keyof Models]: Model }> {
  constructor(
    private readonly kindOf: (id: string) => keyof Models & string,
    private readonly envelope: Codec<Envelope<keyof Models & string>>,
  ) {}

  /** Gives each aggregate the rules of its kind. */
  decider(byKind: { [Kind in keyof Models]: Decider<Models[Kind]> }): Decider<TaggedModel> {
    const { kindOf, envelope } = this;
    const deciders: Decider<Model>[] = Object.values(byKind);
    const rulesOf = (kind: string): Decider<Model> => byKind[kind as keyof Models];
    return {
      // Versions only rise, so the sum changes whenever one of them does.
      stateVersion: deciders.reduce((sum, { stateVersion }) => sum + stateVersion, 0),
      rememberedCommands(address) {
        const { rememberedCommands } = rulesOf(kindOf(address.id));
        return typeof rememberedCommands === 'number' ? rememberedCommands : rememberedCommands(address);
      },
      wake: WAKE,
      initial: (address) => ({ kind: kindOf(address.id), value: rulesOf(kindOf(address.id)).initial(address) }),
      *decide({ kind, value }, command, decision) {
        const rules = rulesOf(kind);
        const steps = rules.decide(value, command === WAKE ? rules.wake : command, decision);
        let step = steps.next();
        for (; !step.done; step = steps.next()) yield { kind, value: step.value };
        return step.value;
      },
      evolve(state, event, timeMs) {
        const { kind } = state;
        const value = rulesOf(kind).evolve(state.value, untag(kind, event), timeMs);
        return value === state.value ? state : { kind, value };
      },
      encodeEvent: ({ kind, value }) =>
        encode(envelope, { event: { $case: kind as keyof Models & string, value: rulesOf(kind).encodeEvent(value) } }),
      decodeEvent(bytes, formatLevel) {
        const { event } = envelope.decode(bytes);
        if (!event) throw new Error('it is of a kind of aggregate that this build does not know');
        return { kind: event.$case, value: rulesOf(event.$case).decodeEvent(event.value, formatLevel) };
      },
      contentInUse: ({ kind, value }) => rulesOf(kind).contentInUse(value),
      wakeAtMs: ({ kind, value }) => rulesOf(kind).wakeAtMs(value),
      busy: ({ kind, value }) => rulesOf(kind).busy(value),
      stuck: ({ kind, value }) => rulesOf(kind).stuck?.(value) ?? false,
      isTombstone: ({ kind, value }) => rulesOf(kind).isTombstone?.(value) ?? false,
    };
  }

  /** The state of an aggregate that is known to be of this kind. */
  stateOf<Kind extends keyof Models & string>(kind: Kind, state: Tagged): Models[Kind]['state'] {
    return untag(kind, state);
  }

  eventOf<Kind extends keyof Models & string>(kind: Kind, event: Tagged): Models[Kind]['event'] {
    return untag(kind, event);
  }

  /** The aggregates of one kind. An id of another kind is not found. */
  aggregates<Kind extends keyof Models & string>(
    partition: Partition<TaggedModel>,
    kind: Kind,
  ): Aggregates<Models[Kind]> {
    const ifOfKind = <T>({ id }: Address, work: () => Promise<T>): Promise<T> =>
      this.kindOf(id) === kind
        ? work()
        : Promise.reject(new PremiseError('not_found', `there is no ${kind} with that id`));
    return {
      number: partition.number,
      stopped: partition.stopped,
      get position() {
        return partition.position;
      },
      get nowMs() {
        return partition.nowMs;
      },
      head: () => partition.head(),
      projected: (doubted) => partition.projected(doubted),
      execute: (address, command, identity) => ifOfKind(address, () => partition.execute(address, command, identity)),
      retire: (address) => partition.retire(address),
      admit: (address, reason) => partition.admit(address, reason),
      erase: (address, command) => ifOfKind(address, () => partition.erase(address, command)),
      withSpareKeys: (address, count, work) => partition.withSpareKeys(address, count, work),
      read: (address, view, position) =>
        ifOfKind(address, () =>
          partition.read(address, (state, reading) => view(untag(kind, state), reading), position),
        ),
      events: (address, afterEvent, contentOf) =>
        ifOfKind(address, async () => {
          const page = await partition.events(address, afterEvent, (event) => contentOf(untag(kind, event)));
          return { ...page, events: page.events.map((each) => ({ ...each, event: untag(kind, each.event) })) };
        }),
    };
  }

  /** Views that see only the commits of one kind of aggregate. */
  views<Kind extends keyof Models & string>(kind: Kind, views: Views<Models[Kind]['event']>): Views<Tagged> {
    return {
      ...views,
      project: (manager, commits) =>
        views.project(
          manager,
          commits
            .filter(({ address }) => this.kindOf(address.id) === kind)
            .map(({ address, partition, timeMs, contents, events }) => ({
              address,
              partition,
              timeMs,
              contents,
              events: events.map((event) => untag(kind, event)),
            })),
        ),
    };
  }
}

function untag(kind: string, tagged: Tagged): unknown {
  if (tagged.kind !== kind) throw new Error(`a ${tagged.kind} was taken for a ${kind}`);
  return tagged.value;
}

/** All of these, as one service's tables. */
export function allViews<Event>(...parts: Views<Event>[]): Views<Event> {
  return {
    tables: parts.flatMap(({ tables }) => tables),
    entities: parts.flatMap(({ entities }) => entities),
    migrations: parts.flatMap(({ migrations }) => migrations),
    async project(manager, commits) {
      for (const part of parts) await part.project(manager, commits);
    },
  };
}
