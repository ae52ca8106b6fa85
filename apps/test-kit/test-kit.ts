import { agentIn } from '#app/worker/agent-file.js';
import { builtInDefinitions } from '#lib/agents/built-in.js';
import type { Model } from '#lib/agents/models/model.js';
import { PremiseError } from '#lib/platform/errors.js';
import { createLogger } from '#lib/platform/logger.js';
import type { AnswerOptions } from '#lib/sdk/client/asks.js';
import { Client } from '#lib/sdk/client/client.js';
import type { Submission } from '#lib/sdk/client/submission.js';
import { isDefinition, type Definition, type Named } from '#lib/sdk/definitions.js';
import type { Ask, ReasonKind, Run } from '#lib/sdk/run.js';
import { nameOf } from '#lib/sdk/worker/agent-requests.js';
import { WorkerCatalog } from '#lib/sdk/worker/catalog.js';
import { Credentials } from '#lib/sdk/worker/credentials.js';
import { closeTools, withReferenced } from '#lib/sdk/worker/referenced.js';
import { keptAlive, LocalGateway } from './local-gateway.js';
import { LocalServices } from './local-services.js';
import { LocalWorker } from './local-worker.js';
import { SkippingClock } from './skipping-clock.js';

export interface TestKitOptions {
  /** Stands in for every agent's model, even one that names its own. Give it a `scriptedModel`. */
  model?: Model;
  /** The worker's PREMISE_ variables, such as credentials and allowed hosts. Default: none. */
  env?: Record<string, string | undefined>;
  /** Where the clock starts. Default: now. */
  now?: Date | number;
}

export interface TestSubmission extends Omit<Submission, 'agent'> {
  agent?: Named;
}

/** These waits end when the test acts. Time would only make them expire. */
const OUTSIDE: readonly (ReasonKind | undefined)[] = [
  'awaiting_observation',
  'outcome_unknown',
  'resource_held',
  'key_taken',
];
/** Bounds an agent that sleeps for ever. */
const MOST_JUMPS = 10_000;

type About = Pick<Run, 'id'> | string;

/** Its methods give the run once that has ended, or needs a person or an observation. Sleeps and backoffs are skipped. */
export class TestKit implements AsyncDisposable {
  /** For observations, settling, forks, memory, beliefs and `why`. Its calls let no time pass. */
  readonly client: Client;
  private readonly clock: SkippingClock;
  private readonly worker: LocalWorker;
  private readonly services: LocalServices;
  private closed: Promise<void> | undefined;

  private constructor(
    private readonly catalog: WorkerCatalog,
    credentials: Credentials,
    { model, env = {}, now = Date.now() }: TestKitOptions,
  ) {
    this.clock = new SkippingClock(Number(now));
    const surroundings = { clock: this.clock, logger: createLogger('test-kit', 'error') };
    this.worker = new LocalWorker({ ...surroundings, catalog, credentials, model, buses: () => this.services.buses });
    this.services = new LocalServices({
      ...surroundings,
      env,
      contracts: catalog.currentContracts,
      queue: this.worker,
    });
    this.client = new Client({}, new LocalGateway(this.services));
  }

  /** One that is listed replaces a built-in or a referenced definition of its name, which is how a tool is faked. */
  static async start(served: readonly (Definition | string)[], options: TestKitOptions): Promise<TestKit> {
    const { env = {} } = options;
    if (!Array.isArray(served) || !served.every((each) => typeof each === 'string' || isDefinition(each))) {
      throw new PremiseError('config_invalid', 'a test kit takes a list of definitions, and of paths of agent files');
    }
    const listed = await Promise.all(
      served.map(async (each: Definition | string) => (typeof each === 'string' ? agentIn(each, env) : each)),
    );
    const credentials = Credentials.fromEnv(env);
    const all = withReferenced([...builtInDefinitions(env, (name) => credentials.get(name)), ...listed]);
    const isReplaced = (each: Definition): boolean =>
      !listed.includes(each) &&
      listed.some(({ name, version = '1' }) => name === each.name && version === (each.version ?? '1'));
    return new TestKit(
      new WorkerCatalog(
        all.filter((each) => !isReplaced(each)),
        true,
      ),
      credentials,
      options,
    );
  }

  /** The time that runs see. `Date.now()` does not skip. */
  now(): Date {
    return new Date(this.clock.now());
  }

  async run({ agent, ...submission }: TestSubmission): Promise<Run> {
    return this.proceed(await this.client.submit({ ...submission, agent: agent && nameOf(agent) }));
  }

  /** Approves the run's oldest open approval. With `input`, the call is made with those arguments. */
  async approve(run: About, options?: AnswerOptions & { input?: unknown }): Promise<Run> {
    await this.client.asks.approve(await this.openAsk(run, 'approval'), options);
    return this.proceed(run);
  }

  /** Answers the run's oldest open question. */
  async answer(run: About, answer: unknown, options?: AnswerOptions): Promise<Run> {
    await this.client.asks.answer(await this.openAsk(run, 'question'), answer, options);
    return this.proceed(run);
  }

  /** Denies the run's oldest open approval or question. */
  async deny(run: About, options?: AnswerOptions): Promise<Run> {
    await this.client.asks.deny(await this.openAsk(run), options);
    return this.proceed(run);
  }

  /** Goes on after a call of the client, or a skip. */
  proceed(run: About): Promise<Run> {
    return this.drive(
      run,
      ({ asks, steps }) =>
        asks.some(({ status }) => status === 'open') ||
        Object.values(steps).some(
          ({ status, cause }) => (status === 'waiting' || status === 'unknown') && OUTSIDE.includes(cause?.kind),
        ),
    );
  }

  /** Lets time pass with nobody answering, until the run ends or no deadline or expiry is left. */
  finish(run: About): Promise<Run> {
    return this.drive(run, () => false);
  }

  /** Lets this much time pass for every run, and does all that falls due in it, in order. */
  async skip(durationMs: number): Promise<void> {
    if (!(durationMs >= 0 && Number.isFinite(durationMs))) {
      throw new PremiseError('input_invalid', `a skip is a number of milliseconds from 0, not ${durationMs}`);
    }
    await this.passTo(this.clock.now() + durationMs);
  }

  /** Stops the work under way, and closes the tools and memory's database. */
  close(): Promise<void> {
    return (this.closed ??= keptAlive(this.stop()));
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  private async stop(): Promise<void> {
    this.client.close();
    await this.worker.stop();
    for (const service of await this.services.all()) await service.close();
    await closeTools(this.catalog.all.map(({ definition }) => definition));
    this.clock.stop();
  }

  private async drive(about: About, needsTest: (run: Run) => boolean): Promise<Run> {
    for (let jumps = 0; jumps < MOST_JUMPS; jumps++) {
      await this.passTo(this.clock.now());
      const run = await this.client.get(idOf(about));
      const nextMs = await this.services.nextRunAlarmMs();
      if (run.endedAt || needsTest(run) || nextMs === Infinity) return run;
      await this.passTo(nextMs);
    }
    throw new PremiseError(
      'limit_exceeded',
      `the run still goes on after ${MOST_JUMPS} waits; use client.submit and skip`,
    );
  }

  private async passTo(targetMs: number): Promise<void> {
    for (;;) {
      await this.clock.quiet();
      const services = await this.services.all();
      const nextMs = Math.min(...services.map(({ nextAlarmMs }) => nextAlarmMs));
      this.clock.jumpTo(Math.min(nextMs, targetMs));
      if (nextMs > targetMs) return this.clock.quiet();
      for (const service of services) await keptAlive(service.wakeDue());
    }
  }

  private async openAsk(about: About, kind?: Ask['kind']): Promise<string> {
    const { asks, status, reason } = await this.client.get(idOf(about));
    const open = asks.find((ask) => ask.status === 'open' && (!kind || ask.kind === kind));
    if (open) return open.id;
    const state = reason ? `${status}: ${reason}` : status;
    throw new PremiseError(
      'not_found',
      `the run has no open ${kind ?? 'approval or question'}; its status is ${state}`,
    );
  }
}

function idOf(about: About): string {
  return typeof about === 'string' ? about : about.id;
}
