import { createHash } from 'node:crypto';
import { deserialize, serialize } from 'node:v8';
import type { ContentId, Decision } from '#lib/contracts/decision.js';
import type { Progress, Run } from '#lib/contracts/generated/premise/v1/run.js';
import type { RunEvent } from '#lib/contracts/generated/premise/v1/run_events.js';
import type { RunAnswer, RunCommand } from '../commands.js';
import { contentOfEvent, describeEvent } from '../describe-event.js';
import { describeRun } from '../describe-run.js';
import { deciding, runDecider } from '../run-decider.js';
import { RunView } from '../run-view.js';
import type { RunState } from '../state.js';

const MAX_EVENTS_AT_ONCE = 30_000;
export const START_MS = 1_000_000;

/** One run, driven as the log drives it: each event is encoded, decoded and applied before the rules go on. */
export class MemoryRun {
  state: RunState = runDecider.initial();
  nowMs = START_MS;
  contentBytes = 0;
  notifies = false;
  readonly log: { readonly bytes: Uint8Array; readonly timeMs: number }[] = [];
  /** Sees each event, and the state just before it is applied. */
  observe: (event: RunEvent, state: RunState) => void = () => undefined;
  private readonly stored: Uint8Array[] = [];
  private loaded = new Map<ContentId, Uint8Array>();

  get view(): RunView {
    return new RunView(this.state, this);
  }

  read(id: ContentId): Uint8Array {
    const content = this.loaded.get(id);
    if (!content) throw new Error(`content ${id} is not loaded`);
    return content;
  }

  /** Decides one command. The log reloads a run that is refused after an event, so here that is a failure. */
  execute(command: RunCommand): RunAnswer {
    const before = this.log.length;
    const steps = deciding(this.notifies)(this.state, command, this.decision());
    try {
      for (let step = steps.next(); ; step = steps.next()) {
        if (step.done) return step.value && (JSON.parse(JSON.stringify(step.value)) as RunAnswer);
        if (this.log.length - before > MAX_EVENTS_AT_ONCE) throw new Error(`it goes round: ${step.value.event?.$case}`);
        this.append(step.value);
      }
    } catch (cause) {
      throw this.log.length > before ? new Error('a decision failed after its first event', { cause }) : cause;
    }
  }

  /** Applies an event. Only a restore does that without a decision. */
  append(decided: RunEvent): undefined {
    const bytes = runDecider.encodeEvent(decided);
    const event = runDecider.decodeEvent(bytes);
    this.observe(event, this.state);
    this.state = runDecider.evolve(this.state, event, this.nowMs);
    this.log.push({ bytes, timeMs: this.nowMs });
  }

  /** Starts again from a snapshot, with only the content that the rules say is in use. */
  reload(): void {
    this.state = deserialize(serialize(this.state)) as RunState;
    this.loaded = this.load(runDecider.contentInUse(this.state));
  }

  /** The state that the events alone give. */
  replay(): RunState {
    return this.log.reduce(
      (state, { bytes, timeMs }) => runDecider.evolve(state, runDecider.decodeEvent(bytes), timeMs),
      runDecider.initial(),
    );
  }

  events(after: number = 0): RunEvent[] {
    return this.log.slice(after).map(({ bytes }) => runDecider.decodeEvent(bytes));
  }

  describe(): Run {
    return describeRun('run', this.view, this.log.length);
  }

  /** What a watcher is shown, given only the content that each event says it needs. */
  progress(after: number = 0): Progress[] {
    return this.events(after).map((event, index) => {
      const content = this.load(contentOfEvent(event));
      const read = (id: ContentId): Uint8Array => content.get(id) ?? new Uint8Array();
      return describeEvent(after + index + 1, this.log[after + index]!.timeMs, event, { read });
    });
  }

  private load(ids: Iterable<ContentId>): Map<ContentId, Uint8Array> {
    return new Map([...ids].filter(Boolean).map((id) => [id, Buffer.from(this.stored[id - 1]!)]));
  }

  private decision(): Decision {
    const eventCount = (): number => this.log.length;
    const contentBytes = (): number => this.contentBytes;
    return {
      nowMs: this.nowMs,
      formatLevel: 1,
      get eventCount() {
        return eventCount();
      },
      get contentBytes() {
        return contentBytes();
      },
      random: () => 0,
      read: (id) => this.read(id),
      store: (content) => {
        const id = this.stored.push(content);
        this.loaded.set(id, content);
        this.contentBytes += content.length;
        return id;
      },
      digest: (text) => createHash('sha256').update(text).digest('hex'),
    };
  }
}
