import { effectKeyId } from '#lib/contracts/aggregate-ids.js';
import { askId } from '#lib/contracts/ask-id.js';
import { AskKind } from '#lib/contracts/generated/premise/v1/run.js';
import { managerMethods } from '#lib/contracts/manager-methods.js';
import type { Address, Reading } from '#lib/log/decider.js';
import type { Clock } from '#lib/platform/clock.js';
import type { Logger } from '#lib/platform/logger.js';
import type { KeyNews } from '#lib/runs/commands.js';
import { dueNotices, keyErrands, type KeyErrand } from '#lib/runs/due.js';
import { known, stepPath } from '#lib/runs/queries.js';
import type { RunModel } from '#lib/runs/run-decider.js';
import type { Ask, RunState } from '#lib/runs/state.js';
import type { Aggregates } from '#lib/log/kinds.js';
import type { Notice, Notifier } from './ask-webhook.js';
import { Errands, type Errand } from '#lib/log/errands.js';
import type { Peers } from '#lib/log/peers.js';

export interface RunErrandsOptions {
  readonly clock: Clock;
  readonly logger: Logger;
  readonly peers: Peers;
  /** Absent if no webhook is set. */
  readonly notify?: Notifier;
}

/** Carries what a partition's runs have to say to their keys and to the webhook. A slow webhook holds up no key. */
export class RunErrands {
  private readonly keys: Errands<RunModel>;
  private readonly notices: Errands<RunModel>;

  constructor(
    private readonly partition: Aggregates<RunModel>,
    private readonly options: RunErrandsOptions,
  ) {
    const { clock, logger } = options;
    const shared = { partition, clock, logger };
    this.keys = new Errands<RunModel>({
      ...shared,
      owed: (address, state, reading) =>
        (state.erased ? [] : keyErrands(state)).map((owed) => this.toKey(address, state, reading, owed)),
    });
    this.notices = new Errands<RunModel>({
      ...shared,
      owed: (address, state) => dueNotices(state).map((ask) => this.toWebhook(address, ask)),
    });
  }

  review(address: Address, state: RunState): void {
    if (keyErrands(state).length > 0) this.keys.review(address);
    if (dueNotices(state).length > 0) this.notices.review(address);
  }

  /** Has the last word with each key, for a run that is about to lose its content. */
  async closeKeys(address: Address): Promise<void> {
    const { peers } = this.options;
    const claims = await this.partition.read(address, ({ openKeys, effects }) =>
      [...openKeys].map((claim) => ({ ...claim, tried: claim.status === 'held' && effects.has(claim.idempotencyKey) })),
    );
    for (const { key, serial, tried, compensated: undone } of claims) {
      const [target, holder] = [
        { tenant: address.tenant, id: effectKeyId(key) },
        { runId: address.id, serial },
      ];
      if (tried)
        await peers.call(managerMethods.recordKey, target, { ...holder, output: Buffer.from('null'), subject: '' });
      else await peers.call(managerMethods.releaseKey, target, { ...holder, undone });
    }
  }

  private toKey(address: Address, state: RunState, reading: Reading, { kind, claim }: KeyErrand): Errand {
    const { peers } = this.options;
    const { key, serial, compensated: undone, runId: takenBy } = claim;
    const [target, holder] = [
      { tenant: address.tenant, id: effectKeyId(key) },
      { runId: address.id, serial },
    ];
    const about = { kind: 'key', key, serial } as const;
    const effect = kind === 'record' && known(state.effects.get(claim.idempotencyKey), 'such effect');
    const output = effect && reading.read(effect.outputContent);
    const subject = state.started?.subject ?? '';
    const tell = async (): Promise<KeyNews | undefined> => {
      if (output)
        return peers
          .call(managerMethods.recordKey, target, { ...holder, output, subject })
          .then(() => ({ ...about, outcome: 'recorded' }));
      if (kind === 'release')
        return peers
          .call(managerMethods.releaseKey, target, { ...holder, undone })
          .then(() => ({ ...about, outcome: 'released' }));
      const { outcome } = await peers.call(managerMethods.claimKey, target, holder);
      if (!outcome || (outcome.$case === 'taken' && outcome.value.runId === takenBy)) return undefined;
      return { ...about, ...outcome.value, outcome: outcome.$case } as KeyNews;
    };
    const run = async (): Promise<void> => {
      const news = await tell();
      if (news) await this.partition.execute(address, news);
    };
    return { id: `${kind} ${serial}`, run };
  }

  private toWebhook(address: Address, open: Ask): Errand {
    const { ask, kind, tool, noticeTries: tries } = open;
    const notice: Notice = {
      type: kind === AskKind.APPROVAL ? 'approval.waiting' : 'question.waiting',
      timestamp: new Date(open.askedAtMs).toISOString(),
      data: {
        ...{ id: askId(address.id, ask), tenant: address.tenant, runId: address.id, stepId: stepPath(open.order) },
        ...{ tool: tool || null, expiresAt: new Date(open.expiresAtMs).toISOString() },
      },
    };
    const run = async (): Promise<void> => {
      const delivered = (await this.options.notify?.(notice)) ?? false;
      await this.partition.execute(address, { kind: 'noticeTried', ask, tries, delivered });
    };
    return { id: `${ask} ${tries}`, run };
  }
}
