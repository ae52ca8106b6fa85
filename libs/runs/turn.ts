import type { ContentId, Decision } from '#lib/contracts/decision.js';
import { CitationKind, type Versions, type Withdrawal } from '#lib/contracts/generated/premise/v1/common.js';
import type { ReasonKind } from '#lib/contracts/generated/premise/v1/run.js';
import { RunEvent, type Cause, type ObservationReceived } from '#lib/contracts/generated/premise/v1/run_events.js';
import { jsonBytes } from '#lib/contracts/json.js';
import { limits } from '#lib/contracts/limits.js';
import { truncate } from '#lib/contracts/text.js';
import { pathOf } from './queries.js';
import { RunView } from './run-view.js';
import type { Frame, Order, RunState } from './state.js';

/** Raised whenever these rules would decide differently. Every event names it. */
export const POLICY_VERSION = '1';

type Payload = NonNullable<RunEvent['event']>;
type ValueOf<Kind extends Payload['$case']> = Extract<Payload, { $case: Kind }>['value'];

/** Events as they are decided. Each is applied to the state before the next line runs. */
export type Events<Result = void> = Generator<RunEvent, Result, void>;

/** What the frames of one turn have in common. */
export interface Shared {
  /** A webhook is to hear of each new ask. */
  readonly notifies: boolean;
  readonly turns: Map<Frame, Turn>;
  /** What this command has told the run from outside. */
  observed?: ObservationReceived;
}

/** How events name an order. */
export function naming({ number, stepId }: Order): { order: number; stepId: string } {
  return { order: number, stepId };
}

/** One frame of a run, while one command is being decided. */
export class Turn extends RunView {
  /** Assumptions of the active plan that were found to hold, and have read nothing since that has changed. */
  readonly upheld = new Set<string>();
  /** An assumption of the active plan waits to hear from the owner of something that it reads. */
  awaitsReadings = false;

  constructor(
    state: RunState,
    readonly decision: Decision,
    readonly shared: Shared,
    frame: Frame = state.root,
  ) {
    super(state, decision, frame);
    shared.turns.set(frame, this);
  }

  get nowMs(): number {
    return this.decision.nowMs;
  }

  override in(frame: Frame): Turn {
    return this.shared.turns.get(frame) ?? new Turn(this.state, this.decision, this.shared, frame);
  }

  /** An event of this frame, with what is not given left at its default. */
  event<Kind extends Payload['$case']>(
    $case: Kind,
    value: Partial<ValueOf<Kind>>,
    versions?: Partial<Omit<Versions, 'policy'>>,
  ): RunEvent {
    return RunEvent.fromPartial({
      versions: { policy: POLICY_VERSION, ...versions },
      event: { $case, value } as unknown as Payload,
      child: this.frame.path,
    });
  }

  storeJson(value: unknown): ContentId {
    return this.decision.store(jsonBytes(value));
  }

  /** A sentence, cut to its limit. None is 0. */
  storeText(text: string | undefined): ContentId {
    return text ? this.storeJson(truncate(text, limits.detailChars)) : 0;
  }

  /** What has changed, as a planner is told of it. */
  observationOf(changed: readonly Withdrawal[]): ContentId {
    return this.storeJson(
      changed.map(({ citation, status }) => ({
        ...{ ...citation, status },
        kind: CitationKind[citation?.kind ?? CitationKind.UNSPECIFIED].toLowerCase(),
      })),
    );
  }

  /** What is about no step of a child is about the child as a whole. */
  cause(kind: ReasonKind, about: { stepId?: string; assumption?: string; detail?: string } = {}): Cause {
    const { stepId, assumption = '', detail } = about;
    const { frame } = this;
    const path = stepId ? pathOf(frame, stepId) : assumption ? '' : frame.path;
    return { kind, stepId: path, assumption, detailContent: this.storeText(detail) };
  }
}
