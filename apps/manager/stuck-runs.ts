import { runIdOf } from '#lib/contracts/aggregate-ids.js';
import { encode } from '#lib/contracts/codec.js';
import * as wire from '#lib/contracts/generated/premise/v1/operations_service.js';
import { EffectStatus } from '#lib/contracts/generated/premise/v1/run.js';
import { SubmitRunRequest } from '#lib/contracts/generated/premise/v1/run_service.js';
import { managerMethods } from '#lib/contracts/manager-methods.js';
import { HOLD_MS } from '#lib/contracts/methods.js';
import { utf8 } from '#lib/contracts/text.js';
import type { Address, Reading } from '#lib/log/decider.js';
import { Errands, type Errand } from '#lib/log/errands.js';
import type { Aggregates } from '#lib/log/kinds.js';
import { sleep } from '#lib/platform/clock.js';
import { messageOf, PremiseError } from '#lib/platform/errors.js';
import { describeStuck, describeUnserved } from '#lib/runs/describe-stuck.js';
import { isLive } from '#lib/runs/queries.js';
import { runNotFound, type RunModel } from '#lib/runs/run-decider.js';
import type { RunState } from '#lib/runs/state.js';
import { canLookUp, unknownEffects } from '#lib/runs/stuck.js';
import type { Dispatcher } from './dispatcher.js';
import type { RunErrandsOptions } from './run-errands.js';

const { StuckKind } = wire;
const POLL_MS = 50;

/** What to do about work that cannot be tried again. */
const REMEDIES: Partial<Record<wire.StuckKind, string>> = {
  [StuckKind.NO_WORKER]: 'start a worker that does and it goes on by itself, or cancel the run',
  [StuckKind.UNKNOWN_OUTCOME]: 'to try it again could repeat it, so find out, and settle it',
  [StuckKind.HELD_RUN]: 'settle what has happened, and then release the run',
};

/** An operator's dealings with one partition's runs. */
export class StuckRuns {
  private readonly retries: Errands<RunModel>;

  constructor(
    private readonly partition: Aggregates<RunModel>,
    private readonly dispatcher: Dispatcher,
    private readonly options: RunErrandsOptions,
  ) {
    this.retries = new Errands<RunModel>({ ...options, partition, owed: (...seen) => this.owedRetries(...seen) });
  }

  review(address: Address, { undoFailed }: RunState): void {
    if (undoFailed.size > 0) this.retries.review(address);
  }

  /** The ids of a tenant's runs that have an order which no worker serves. */
  unserved(tenant: string): string[] {
    return this.dispatcher.unservedRuns(tenant);
  }

  describe(address: Address): Promise<wire.StuckWork[]> {
    return this.partition.read(address, (state) => {
      if (!state.started) throw runNotFound();
      const unserved = this.dispatcher.unserved(address, state).map((order) => describeUnserved(address.id, order));
      return [...describeStuck(address.id, state), ...unserved];
    });
  }

  async release(address: Address): Promise<wire.ReleaseHeldResponse> {
    const released = await this.partition.read(address, ({ held }) => held !== undefined);
    await this.partition.execute(address, { kind: 'release' });
    return { released };
  }

  /** It waits a while for what it has started. */
  async retry(address: Address, request: wire.RetryStuckRequest): Promise<wire.RetryStuckResponse> {
    const { partition, options } = this;
    const { effect, compensated, key } = request;
    const stuck = (await this.describe(address)).filter((work) => effect === 0 || work.effect === effect);
    const tried = await partition.read(address, (state) => {
      const lookUps = compensated ? [] : unknownEffects(state).filter((each) => canLookUp(state, each));
      const ids = [...state.undoFailed, ...lookUps].map(({ id }) => id);
      return stuck.filter((work) => ids.includes(work.effect));
    });
    if (tried.length === 0) {
      const [first] = stuck;
      if (!first) return { outcomes: [] };
      throw new PremiseError('refused', `${first.message}; ${REMEDIES[first.kind] ?? 'try again'}`);
    }
    const identity = { id: `retry ${key}`, request: encode(wire.RetryStuckRequest, request) };
    await partition.execute(address, { kind: 'retry', effect, compensated }, identity);
    const runIds = new Map<number, string>();
    for (const giveUpAtMs = options.clock.now() + HOLD_MS; ; await sleep(options.clock, POLL_MS)) {
      const seen = await partition.read(address, (state) => tried.map((work) => progressOf(address, state, work)));
      for (const { effect: id, runId } of seen) if (runId) runIds.set(id, runId);
      if (seen.some(({ underWay }) => underWay) && options.clock.now() < giveUpAtMs) continue;
      return { outcomes: seen.map((each) => wire.RetryOutcome.create({ ...each, runId: runIds.get(each.effect) })) };
    }
  }

  private *owedRetries(address: Address, state: RunState, content: Reading): Iterable<Errand> {
    for (const { undoRetry, id } of state.erased ? [] : state.undoFailed) {
      if (!undoRetry) continue;
      const { submitKey, tool, inputContent } = undoRetry;
      const plan = {
        goal: `Compensate effect ${id} of run ${address.id}`,
        steps: [{ id: 'compensate', tool, input: '${input}' }],
        result: '${steps.compensate}',
      };
      const request = SubmitRunRequest.create({
        ...{ key: submitKey, subject: state.started?.subject },
        ...{ plan: JSON.stringify(plan), inputJson: utf8(content.read(inputContent)) },
      });
      const held = state.held !== undefined;
      yield { id: submitKey, run: () => this.follow(address, request, held) };
    }
  }

  /** A submit that is repeated gives the run as it is now. */
  private async follow(address: Address, request: SubmitRunRequest, held: boolean): Promise<void> {
    const { peers, logger } = this.options;
    const target = { tenant: address.tenant, id: runIdOf(address.tenant, request.key) };
    const { run } = await peers
      .call(held ? managerMethods.submitHeld : managerMethods.submit, target, request)
      .catch((error: unknown) => {
        const { kind, code } = PremiseError.from(error);
        if (kind !== 'invalid' && code !== 'content_erased') throw error;
        logger.warn({ id: address.id, cause: messageOf(error) }, 'cannot try a compensation again');
        return { run: undefined };
      });
    // However that run has ended, the call is not to be made again unless it is known not to have happened.
    const status = run?.effects[0]?.status;
    if ((run && isLive(run)) || status === EffectStatus.UNKNOWN) return;
    const outputJson = status === EffectStatus.HAPPENED ? run?.resultJson : undefined;
    await this.partition.execute(address, { kind: 'retried', submitKey: request.key, outputJson });
  }
}

function progressOf(
  { tenant }: Address,
  state: RunState,
  { kind, effect: id, name }: wire.StuckWork,
): wire.RetryOutcome & { underWay: boolean } {
  const effect = [...state.undoFailed, ...state.unsettled].find((each) => each.id === id);
  const isLookUp = kind === StuckKind.UNKNOWN_OUTCOME;
  const underWay = !!effect && (isLookUp ? !unknownEffects(state).includes(effect) : !!effect.undoRetry);
  const [what, done] = isLookUp ? ['look-up', 'has settled it'] : ['compensation', 'is done'];
  const message = `the ${what} of ${name} ${!effect ? done : underWay ? 'is under way' : 'has failed again'}`;
  const runId = effect?.undoRetry ? runIdOf(tenant, effect.undoRetry.submitKey) : '';
  return { kind, effect: id, resolved: !effect, underWay, message, runId };
}
