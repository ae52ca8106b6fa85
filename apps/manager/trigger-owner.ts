import { hash, randomBytes } from 'node:crypto';
import { runIdOf } from '#lib/contracts/aggregate-ids.js';
import { encode } from '#lib/contracts/codec.js';
import {
  StuckKind,
  StuckWork,
  type ReleaseHeldResponse,
} from '#lib/contracts/generated/premise/v1/operations_service.js';
import type { SubmitRunRequest } from '#lib/contracts/generated/premise/v1/run_service.js';
import type { Delivery, DeliveryReceipt } from '#lib/contracts/generated/premise/v1/trigger_calls.js';
import * as wire from '#lib/contracts/generated/premise/v1/trigger_service.js';
import { managerMethods } from '#lib/contracts/manager-methods.js';
import { HOLD_MS } from '#lib/contracts/methods.js';
import { fromText, utf8 } from '#lib/contracts/text.js';
import type { Address, CommandIdentity, Reading } from '#lib/log/decider.js';
import type { Clock } from '#lib/platform/clock.js';
import { hasCode, PremiseError } from '#lib/platform/errors.js';
import type { Logger } from '#lib/platform/logger.js';
import type { Catalog } from '#lib/runs/plan.js';
import { describeFiring, describeTrigger } from '#lib/triggers/describe-trigger.js';
import { feedOf } from '#lib/triggers/feed.js';
import type { Outcome, Refusal } from '#lib/triggers/firing.js';
import { storedSpec, submissionOf } from '#lib/triggers/spec.js';
import { existing, type TriggerState } from '#lib/triggers/state.js';
import type { TriggerAnswer, TriggerCommand, TriggerModel } from '#lib/triggers/trigger-decider.js';
import { authenticate, secretFrom, webhookEvent } from '#lib/triggers/webhook.js';
import type { Aggregates } from '#lib/log/kinds.js';
import { Errands, type Errand } from '#lib/log/errands.js';
import type { Peers } from '#lib/log/peers.js';
import { Waiters } from '#lib/log/waiters.js';
import { FeedFollowers } from './feed-followers.js';
import type { ReadFeed } from './feeds.js';
import { PacedRefusals } from './paced-refusals.js';
import type { Catalogs } from './worker-desk.js';

const SECRET_BYTES = 32;
const ERASED: Refusal = { code: 'content_erased', message: 'its subject has been erased' };

export interface TriggerOwnerOptions {
  readonly clock: Clock;
  readonly logger: Logger;
  readonly peers: Peers;
  readonly catalogs: Catalogs;
  readonly readFeed: ReadFeed;
  readonly holdMs?: number;
}

/** The manager of one partition's triggers, for one term. */
export class TriggerOwner {
  private readonly errands: Errands<TriggerModel>;
  private readonly followers: FeedFollowers;
  private readonly awaitingRuns: Waiters;
  private readonly strangers: PacedRefusals<TriggerModel>;

  constructor(
    private readonly partition: Aggregates<TriggerModel>,
    private readonly options: TriggerOwnerOptions,
  ) {
    const { clock, logger } = options;
    this.errands = new Errands({ partition, clock, logger, owed: (...seen) => this.owedRuns(...seen) });
    this.followers = new FeedFollowers(partition, options);
    this.awaitingRuns = new Waiters(clock, partition.stopped);
    this.strangers = new PacedRefusals(partition, clock);
  }

  /** Hears of each load and each commit. */
  changed(address: Address, state: TriggerState): void {
    if (state.pending.size > 0) this.errands.review(address);
    this.followers.changed(address, state);
  }

  async put(address: Address, request: wire.PutTriggerRequest): Promise<wire.PutTriggerResponse> {
    const { spec = wire.TriggerSpec.create(), secret, key } = request;
    const spareSecret = secretFrom(randomBytes(SECRET_BYTES));
    const feed = feedOf(spec);
    const feedEnd = feed && (await this.options.readFeed(address.tenant, feed)).end;
    const { madeSecretContent } = await this.executeWithCatalog(
      address,
      (catalog) => ({ kind: 'put', spec, secret, spareSecret, catalog, feedEnd }),
      { id: `put ${key}`, request: encode(wire.PutTriggerRequest, request) },
    );
    return this.partition.read(address, (state, content) => ({
      trigger: describeTrigger(address.tenant, state, content),
      secret:
        madeSecretContent && madeSecretContent === state.put?.secretContent
          ? utf8(content.read(madeSecretContent))
          : '',
    }));
  }

  get(address: Address): Promise<wire.GetTriggerResponse> {
    return this.partition.read(address, (state, content) => ({
      trigger: describeTrigger(address.tenant, state, content),
    }));
  }

  async pause(address: Address, request: wire.PauseTriggerRequest): Promise<wire.PauseTriggerResponse> {
    const identity = { id: `pause ${request.key}`, request: encode(wire.PauseTriggerRequest, request) };
    const feed = request.paused ? undefined : await this.followers.end(address);
    await this.partition.execute(address, { kind: 'pause', paused: request.paused, feed }, identity);
    return this.get(address);
  }

  async delete(address: Address, { key }: wire.DeleteTriggerRequest): Promise<wire.DeleteTriggerResponse> {
    await this.partition.execute(address, { kind: 'delete' }, { id: `delete ${key}`, request: new Uint8Array() });
    return {};
  }

  describeStuck(address: Address): Promise<StuckWork[]> {
    const message = 'it may have fired after the backup, so its runs start held';
    return this.partition.read(address, ({ held, put }) =>
      held && put ? [StuckWork.create({ kind: StuckKind.HELD_TRIGGER, id: address.id, message })] : [],
    );
  }

  async release(address: Address): Promise<ReleaseHeldResponse> {
    const released = await this.partition.read(address, ({ held }) => held);
    await this.partition.execute(address, { kind: 'release' });
    return { released };
  }

  /** A delivery's id is its command's, so a redelivery gets the first answer. The sender is checked before that. */
  async deliver(address: Address, delivery: Delivery): Promise<DeliveryReceipt> {
    const { id, secretContent } = await this.strangers.read(address, (state, content) => {
      const { specContent, secretContent } = existing(state);
      const { source } = storedSpec(content, specContent).spec;
      if (source?.$case !== 'webhook') throw new PremiseError('not_found', 'that trigger is not a webhook');
      const secret = utf8(content.read(secretContent));
      return { id: authenticate(source.value.auth, secret, delivery, this.options.clock.now()), secretContent };
    });
    await this.partition.admit();
    let outcome: Outcome | undefined;
    try {
      const event = webhookEvent(delivery, id);
      const commandId = id ? `delivery ${hash('sha256', id, 'base64')}` : `request ${delivery.requestId}`;
      const identity = { id: commandId, request: new Uint8Array() };
      ({ outcome } = await this.partition.withSpareKeys(address, 1, (spareKeys) =>
        this.executeWithCatalog(
          address,
          (catalog) => ({ kind: 'deliver', event, secretContent, catalog, spareKeys }),
          identity,
        ),
      ));
    } catch (error) {
      await this.partition.execute(address, { kind: 'refuse', refusal: refusalOf(error) });
      throw error;
    }
    if (!outcome) throw new Error('a delivery got no answer');
    const { status, firing } = outcome;
    if (!firing) return { status, runId: '' };
    const runId = runIdOf(address.tenant, firing.submitKey);
    await this.awaitRun(address, firing.number, runId);
    return { status, runId };
  }

  /** Waits a while for a firing's run, so that the sender can ask for it at once. */
  private async awaitRun(address: Address, number: number, runId: string): Promise<void> {
    const { partition, options } = this;
    await this.awaitingRuns.holdUnless({ tenant: address.tenant, id: runId }, options.holdMs ?? HOLD_MS, () =>
      partition.read(address, ({ pending }) => !pending.has(number)),
    );
    const refused = await partition.read(address, ({ settled }, content) => {
      const firing = settled.find((each) => each.number === number);
      return firing?.refusal && describeFiring(address.tenant, firing, content);
    });
    if (refused) throw PremiseError.fromWire(refused.errorCode, fromText(refused.errorMessage));
  }

  private *owedRuns(address: Address, state: TriggerState, content: Reading): Iterable<Errand> {
    for (const { number, submitKey: key, subject, specContent, inputContent, held } of state.pending.values()) {
      if (!content.holds(inputContent)) {
        yield {
          id: String(number),
          run: () => this.partition.execute(address, { kind: 'settle', number, refusal: ERASED }),
        };
        continue;
      }
      const [{ spec }, input] = [storedSpec(content, specContent), content.read(inputContent)];
      const run = (): Promise<void> =>
        this.startRun(address, number, submissionOf(spec, { key, subject, inputJson: utf8(input) }), held);
      yield { id: String(number), run };
    }
  }

  private async startRun(address: Address, number: number, request: SubmitRunRequest, held: boolean): Promise<void> {
    const run = { tenant: address.tenant, id: runIdOf(address.tenant, request.key) };
    const method = held ? managerMethods.submitHeld : managerMethods.submit;
    const refusal = await this.options.peers.call(method, run, request).then(() => undefined, refusalOf);
    await this.partition.execute(address, { kind: 'settle', number, refusal });
    this.awaitingRuns.wake(run);
  }

  private async executeWithCatalog(
    address: Address,
    command: (catalog: Catalog) => TriggerCommand,
    identity: CommandIdentity,
  ): Promise<TriggerAnswer> {
    const { catalogs } = this.options;
    try {
      return await this.partition.execute(address, command(await catalogs.catalog(address.tenant)), identity);
    } catch (error) {
      if (!hasCode(error, 'agent_unknown') && !hasCode(error, 'plan_invalid')) throw error;
      // What is missing may have been offered a moment ago.
      catalogs.forget();
      return this.partition.execute(address, command(await catalogs.catalog(address.tenant)), identity);
    }
  }
}

/** The error, if the same request would always get it. Any other is thrown again. */
function refusalOf(error: unknown): Refusal {
  if (error instanceof PremiseError && (error.kind === 'invalid' || error.kind === 'conflict')) return error;
  throw error;
}
