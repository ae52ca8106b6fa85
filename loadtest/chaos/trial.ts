import { sleep, systemClock, within } from '#lib/platform/clock.js';
import { messageOf } from '#lib/platform/errors.js';
import { Signal } from '#lib/platform/signal.js';
import { times } from '../../test/support/lanes.js';
import type { BankCall } from './bank.js';
import { lookUp, play } from './cases.js';
import type { Evidence } from './checker.js';
import { Clients } from './clients.js';
import { Dice } from './dice.js';
import { Faults } from './faults.js';
import { CASE_KINDS, type Case, type Fault, type Found } from './history.js';
import { TENANTS, type Installation } from './installation.js';
import type { ChaosOptions, FaultKind } from './options.js';

/** Cases start at this pace, whatever is broken, until so many are open. */
const CASE_EVERY_MS = 150;
const MOST_OPEN = 150;
const CALM_MS = 2_000;
/** With nothing broken, cases that stay open while none ends for this long are stuck. */
const STUCK_AFTER_MS = 180_000;

/** The load, the faults, and the record of both. */
export class Trial {
  readonly cases: Case[] = [];
  readonly faults: Fault[] = [];
  private readonly over = new AbortController();
  private readonly calm = new Signal();
  private readonly caseEnded = new Signal();
  private readonly clients: ReadonlyMap<string, Clients>;
  private open = 0;

  constructor(
    private readonly options: ChaosOptions,
    private readonly installation: Installation,
    private readonly bank: readonly BankCall[],
  ) {
    this.clients = this.clientsUntil(this.over.signal);
  }

  /** It rejects if the installation does not recover from a fault. */
  async run(): Promise<Evidence> {
    const dice = new Dice(`cases ${this.options.seed}`);
    let breaking = true;
    const broken = this.breakThings().finally(() => (breaking = false));
    const loaded = (async (): Promise<void> => {
      while (breaking || this.cases.length < this.options.runs) {
        if (this.open < MOST_OPEN) this.begin(dice);
        else if (!breaking && !(await this.progress())) return;
        await sleep(systemClock, breaking ? CASE_EVERY_MS : CASE_EVERY_MS / 5);
      }
    })();
    await broken;
    const calming = setInterval(() => this.calm.fire(), CALM_MS);
    await loaded;
    while (this.open > 0 && (await this.progress()));
    clearInterval(calming);
    this.over.abort();
    return { cases: this.cases, found: await this.readBack(), calls: this.bank, faults: this.faults };
  }

  private begin(dice: Dice): void {
    const number = this.cases.length;
    const [kind, tenant, key] = [dice.pick(CASE_KINDS), dice.pick([TENANTS[0], ...TENANTS]), `case-${number}`];
    const ref = kind === 'refund' ? `order-${tenant}-${Math.floor(number / 30)}` : key;
    const each: Case = { kind, tenant, key, ref, beganAtMs: Date.now(), acknowledged: [] };
    this.cases.push(each);
    this.open++;
    void play(each, { clients: this.clients.get(tenant) as Clients, bank: this.bank, calm: () => this.calm.next() })
      .catch((error: unknown) => this.over.signal.aborted || (each.failure = messageOf(error)))
      .then(() => (this.open--, this.caseEnded.fire()));
  }

  private progress(): Promise<boolean> {
    return within(
      systemClock,
      STUCK_AFTER_MS,
      this.caseEnded.next().then(() => true),
      () => false,
    );
  }

  /** Every kind comes once before any comes again. */
  private async breakThings(): Promise<void> {
    const { seed, faults: wanted, kinds } = this.options;
    const dice = new Dice(`faults ${seed}`);
    const faults = new Faults(this.installation, dice, this.clients.get(TENANTS[0]) as Clients);
    for (let round: FaultKind[] = []; this.faults.length < wanted;) {
      await sleep(systemClock, CALM_MS);
      this.calm.fire();
      await this.backlogCleared();
      if (round.length === 0) round = dice.shuffled(kinds);
      const fault = await faults.inject(round.pop() as FaultKind);
      this.faults.push(fault);
      const resumed = fault.resumedInMs === undefined ? '' : `, resumed in ${fault.resumedInMs} ms`;
      const what = `${fault.kind} ${fault.hosts.length > 3 ? 'of all' : fault.hosts.join(', ')}`;
      const load = `${this.cases.length} runs, ${this.open} open`;
      console.error(
        `${new Date(fault.fromMs).toISOString()} ${this.faults.length}/${wanted} ${what}: ${fault.toMs - fault.fromMs} ms${resumed}; ${load}`,
      );
    }
  }

  /** So that a fault meets work that is moving, and its recovery is timed apart from the last one's. */
  private async backlogCleared(): Promise<void> {
    for (let waits = 0; this.open > MOST_OPEN / 4 && waits < 60; waits++) await sleep(systemClock, 500);
  }

  private async readBack(): Promise<Map<Case, Found>> {
    const readers = this.clientsUntil(AbortSignal.timeout(STUCK_AFTER_MS + 50 * this.cases.length));
    const listed = new Set<string>();
    for (const clients of readers.values()) {
      for (let pageToken: string | null = ''; pageToken !== null;) {
        const asked: { pageSize: number; pageToken: string } = { pageSize: 1_000, pageToken };
        const page = await clients.call((client, options) => client.list({ ...asked, ...options }));
        for (const { id } of page.runs) listed.add(id);
        pageToken = page.nextPageToken;
      }
    }
    const read = async (number: number): Promise<[Case, Found]> => {
      const each = this.cases[number] as Case;
      return [each, await lookUp(each, readers.get(each.tenant) as Clients, listed)];
    };
    return new Map(await times(this.cases.length, read));
  }

  private clientsUntil(over: AbortSignal): Map<string, Clients> {
    return new Map([...this.installation.clients].map(([tenant, gateways]) => [tenant, new Clients(gateways, over)]));
  }
}
