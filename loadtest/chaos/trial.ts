import { pick, seeded, shuffled, type Random } from '#lib/beliefs/random.js';
import { sleep, systemClock, within } from '#lib/platform/clock.js';
import { messageOf } from '#lib/platform/errors.js';
import { Signal } from '#lib/platform/signal.js';
import { times } from '../../test/support/lanes.js';
import type { Bank } from './bank.js';
import { lookUp, play } from './cases.js';
import { RESUME_WITHIN_MS, type Evidence } from './checker.js';
import { Clients } from './clients.js';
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
  private clients: ReadonlyMap<string, Clients> = new Map();
  private open = 0;

  constructor(
    private readonly options: ChaosOptions,
    private readonly installation: Installation,
    private readonly bank: Bank,
  ) {}

  /** It rejects if the installation does not start, or recover from a fault. */
  async run(): Promise<Evidence> {
    await this.installation.start();
    this.clients = this.clientsUntil(this.over.signal);
    const random = seeded('cases', this.options.seed);
    let breaking = true;
    const broken = this.breakThings().finally(() => (breaking = false));
    const loaded = (async (): Promise<void> => {
      while (breaking || this.cases.length < this.options.runs) {
        if (this.open < MOST_OPEN) this.begin(random);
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
    const { cases, faults, bank, installation } = this;
    return { cases, found: await this.readBack(), calls: bank.calls, faults, routes: installation.routes };
  }

  private begin(random: Random): void {
    const number = this.cases.length;
    const [kind, tenant, key] = [pick(CASE_KINDS, random), pick([TENANTS[0], ...TENANTS], random), `case-${number}`];
    const ref = kind === 'refund' ? `order-${tenant}-${Math.floor(number / 30)}` : key;
    const each: Case = { kind, tenant, key, ref, beganAtMs: Date.now(), acknowledged: [], unknowns: {} };
    this.cases.push(each);
    this.open++;
    void play(each, {
      clients: this.clients.get(tenant) as Clients,
      bank: this.bank.calls,
      calm: () => this.calm.next(),
    })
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
    const random = seeded('faults', seed);
    const faults = new Faults(this.installation, random, this.bank, this.clients.get(TENANTS[0]) as Clients);
    for (let round: FaultKind[] = []; this.faults.length < wanted;) {
      if (round.length === 0) round = shuffled(kinds, random);
      const kind = round.pop() as FaultKind;
      // Only one that is timed waits for this, so the others may meet a rebuild.
      if (kind in RESUME_WITHIN_MS) await faults.recovered();
      await sleep(systemClock, CALM_MS);
      this.calm.fire();
      await this.backlogCleared();
      const fault = await faults.inject(kind);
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
