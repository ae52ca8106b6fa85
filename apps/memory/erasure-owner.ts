import { scopeId } from '#lib/contracts/aggregate-ids.js';
import { ErasureAdvanced } from '#lib/contracts/generated/premise/v1/memory_events.js';
import type { ErasureReceipt } from '#lib/contracts/generated/premise/v1/memory_service.js';
import { managerMethods } from '#lib/contracts/manager-methods.js';
import { MEMORY_HOLD_MS, memoryMethods } from '#lib/contracts/memory-methods.js';
import { HOLD_MS } from '#lib/contracts/methods.js';
import type { BusClient } from '#lib/log/bus/bus-client.js';
import { callMethod, headsOf } from '#lib/log/bus/caller.js';
import type { Address } from '#lib/log/decider.js';
import { Errands } from '#lib/log/errands.js';
import type { Aggregates, TaggedModel } from '#lib/log/kinds.js';
import type { LogService } from '#lib/log/log-service.js';
import { checkName } from '#lib/memory/checks.js';
import { isUnfinished, type ErasureModel } from '#lib/memory/erasure-decider.js';
import { sleep } from '#lib/platform/clock.js';
import type { Logger } from '#lib/platform/logger.js';
import type { ErasureList } from './erasure-list.js';
import { T } from './views/tables.js';

const ONCE = { patienceMs: 0, holdMs: MEMORY_HOLD_MS };
const POLL_MS = 25;

export interface ErasureOwnerOptions {
  readonly log: LogService<TaggedModel>;
  readonly memory: BusClient;
  readonly manager: BusClient;
  readonly logger: Logger;
  readonly erasures?: ErasureList;
}

/** Carries out one partition's erasures. Runs go first, since one that still went on could write the subject back. */
export class ErasureOwner {
  private readonly errands: Errands<ErasureModel>;

  constructor(
    private readonly partition: Aggregates<ErasureModel>,
    private readonly options: ErasureOwnerOptions,
  ) {
    const { log, logger } = options;
    this.errands = new Errands<ErasureModel>({
      ...{ partition, clock: log.env.clock, logger },
      owed: (address, state) =>
        isUnfinished(state) ? [{ id: 'erase', run: () => this.advance(address, state.subject) }] : [],
    });
  }

  changed(address: Address, state: ErasureReceipt): void {
    if (isUnfinished(state)) this.errands.review(address);
  }

  /** Begins an erasure, unless it has begun, and gives its receipt once it is finished or after a while. */
  async erase(address: Address, subject: string): Promise<ErasureReceipt> {
    const { clock } = this.options.log.env;
    checkName('the subject', subject);
    await this.partition.execute(address, { kind: 'begin', subject });
    for (const giveUpAtMs = clock.now() + HOLD_MS; ; await sleep(clock, POLL_MS)) {
      const receipt = await this.partition.read(address, (state) => ({ ...state }));
      if (!isUnfinished(receipt) || clock.now() >= giveUpAtMs) return receipt;
    }
  }

  /** One pass over all that holds the subject. It is finished when a pass finds nothing, so what came meanwhile goes too. */
  private async advance(address: Address, subject: string): Promise<void> {
    const { tenant } = address;
    await this.options.erasures?.add({ version: 1, kind: 'subject', tenant, subject, erasure: address.id });
    const record = (progress: Partial<ErasureAdvanced>): Promise<undefined> =>
      this.partition.execute(address, { kind: 'advance', progress: ErasureAdvanced.create(progress) });
    const before = await this.partition.read(address, (state) => ({ ...state }));
    const { runs, pendingRuns } = await this.eraseRuns(tenant, subject, (ids) =>
      record({ runs: ids, pendingRuns: before.pendingRuns }),
    );
    await record({ pendingRuns });
    const found = await this.scopesOf(tenant, subject);
    const holding = found.filter(({ holds }) => holds).map(({ name }) => name);
    await record({ scopes: holding, pendingRuns });
    const request = { subject, key: address.id };
    let records = 0;
    // Those of earlier passes are asked again, since an answer may have been lost with its count.
    for (const name of new Set([...found.map((scope) => scope.name), ...before.scopes])) {
      const target = { tenant, id: scopeId(name) };
      const answer = await callMethod(this.options.memory, memoryMethods.eraseInScope, target, request, ONCE);
      records += answer.records;
      if (answer.records > 0) await record({ scopes: [name], records, pendingRuns });
    }
    if (runs.length + pendingRuns.length + holding.length === 0) await record({ finished: true });
  }

  /** `announce` is given each page of runs before any of them is erased. */
  private async eraseRuns(
    tenant: string,
    subject: string,
    announce: (ids: string[]) => Promise<unknown>,
  ): Promise<Pick<ErasureAdvanced, 'runs' | 'pendingRuns'>> {
    const { manager } = this.options;
    const outcome = { runs: new Array<string>(), pendingRuns: new Array<string>() };
    if (!(await manager.hasStarted())) return outcome;
    const positions = await headsOf(manager, tenant, ONCE);
    await callMethod(manager, managerMethods.eraseOutsideRuns, { tenant }, { subject, positions, after: '' }, ONCE);
    for (let after: string | undefined = ''; after !== undefined;) {
      const { ids }: { ids: string[] } = await callMethod(
        manager,
        managerMethods.runsOfSubject,
        { tenant },
        { subject, positions, after },
        ONCE,
      );
      await announce(ids);
      const answers = await Promise.all(
        ids.map((id) => callMethod(manager, managerMethods.eraseRun, { tenant, id }, { id }, ONCE)),
      );
      for (const [index, id] of ids.entries()) (answers[index]?.erased ? outcome.runs : outcome.pendingRuns).push(id);
      after = ids.at(-1);
    }
    return outcome;
  }

  /** The scopes that hold the subject, and those that may be about to make an episode of one of its runs. */
  private async scopesOf(tenant: string, subject: string): Promise<{ name: string; holds: boolean }[]> {
    const { log, memory } = this.options;
    const sql = `WITH holding AS (
        SELECT scope FROM ${T.records} WHERE subject = $2 AND content IS NOT NULL
        UNION SELECT scope FROM ${T.series} WHERE subject = $2 AND subject <> ''
        UNION SELECT scope FROM ${T.consents} WHERE subject = $2)
      SELECT name, scope IN (TABLE holding) AS holds FROM ${T.scopes} WHERE tenant = $1
        AND scope IN (TABLE holding UNION SELECT scope FROM ${T.scopes} WHERE tenant = $1 AND episodes) ORDER BY name`;
    return log.queryAt(await headsOf(memory, tenant, ONCE), (manager) => manager.query(sql, [tenant, subject]));
  }
}
