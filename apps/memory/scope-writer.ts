import { createHmac } from 'node:crypto';
import { scopeNameOf } from '#lib/contracts/aggregate-ids.js';
import type { SealingKey } from '#lib/contracts/decision.js';
import type { KeyRef } from '#lib/contracts/generated/premise/v1/log.js';
import {
  MemoryClass,
  MemoryPolicy,
  MemoryStatus,
  type MemoryReceipt,
} from '#lib/contracts/generated/premise/v1/memory.js';
import * as wire from '#lib/contracts/generated/premise/v1/memory_service.js';
import { limits } from '#lib/contracts/limits.js';
import { fromText } from '#lib/contracts/text.js';
import type { Address } from '#lib/log/decider.js';
import type { Offer } from '#lib/memory/admission.js';
import { checkCount, checkDraft, checkLength, checkName, checkReading, checkText } from '#lib/memory/checks.js';
import type { Change, ScopeAnswer } from '#lib/memory/scope-decider.js';
import { claimSeries, type Arrival, type Series } from '#lib/memory/streams/ingest.js';
import { dayOf, summaryId } from '#lib/memory/streams/wording.js';
import { messageOf, PremiseError } from '#lib/platform/errors.js';
import type { ErasureList } from './erasure-list.js';
import { keyName } from './later-erasures.js';
import { lookUpChores } from './queries/chores.js';
import { lookUpSeries, withSecrets } from './queries/series.js';
import {
  byIds,
  consentsOf,
  NOTHING_SHELVED,
  seriesOfSubject,
  shelveOffers,
  shelveRecord,
  shelveSubject,
} from './queries/shelving.js';
import type { Look, ScopeStore } from './scope-store.js';
import { T } from './views/tables.js';
import { WriteLine, type Merger } from './write-line.js';

/** Makes the changes to one partition's scopes. */
export class ScopeWriter {
  private readonly line = new WriteLine();
  private readonly remembering: Merger<Offer[], wire.Admission[]> = {
    limit: limits.memoryDrafts,
    sizeOf: (offers) => offers.length,
    write: (address, requests) => this.admit(address, requests),
  };
  private readonly ingesting: Merger<wire.AddReadingsRequest, wire.AddReadingsResponse | PremiseError> = {
    limit: limits.readings,
    sizeOf: ({ readings }) => readings.length,
    write: (address, requests) => this.ingest(address, requests),
  };

  constructor(
    private readonly store: ScopeStore,
    /** Makes ids from seeds that cannot be guessed back from them. */
    private readonly secret: Uint8Array,
    private readonly erasures?: ErasureList,
  ) {}

  async remember(address: Address, request: wire.RememberRequest): Promise<wire.RememberResponse> {
    const { records, key, agent } = request;
    const overwrite = request.overwrite ? key : undefined;
    checkCount('records', records.length, limits.memoryDrafts);
    const problems = records.map((draft) => problemOf(() => checkDraft(draft)));
    const offers = records.flatMap((draft, index): Offer[] => {
      const anonymous = !draft.id && !draft.idSeed;
      const seed = JSON.stringify([address.tenant, address.id, ...(anonymous ? [key, index] : [draft.idSeed])]);
      const id = draft.id || createHmac('sha256', this.secret).update(seed).digest('hex').slice(0, 20);
      return problems[index] ? [] : [{ draft, id, anonymous, agent, overwrite: anonymous ? undefined : overwrite }];
    });
    const admitted = offers.length > 0 ? (await this.line.join(address, this.remembering, offers)).toReversed() : [];
    const refusal = (error: PremiseError): wire.Admission =>
      wire.Admission.create({ outcome: wire.AdmissionOutcome.REFUSED, error });
    return { admissions: problems.map((problem) => (problem ? refusal(problem) : (admitted.pop() as wire.Admission))) };
  }

  async revise(address: Address, request: wire.ReviseMemoryRequest): Promise<MemoryReceipt> {
    checkName('the id', request.id);
    if (request.revision === wire.Revision.CORRECT) checkText(fromText(request.text));
    checkLength('the quote', fromText(request.quote), limits.memoryTextChars);
    const answer = await this.change(address, async (reader) => ({
      ...(await shelveRecord(reader, request.id)),
      kind: 'revise',
      request,
    }));
    if (request.revision === wire.Revision.FORGET) await this.list(address, { kind: 'record', id: request.id });
    return this.receiptOf(address, [answer]);
  }

  async addReadings(address: Address, request: wire.AddReadingsRequest): Promise<wire.AddReadingsResponse> {
    checkCount('readings', request.readings.length, limits.readings);
    checkName('the subject', request.subject, false);
    for (const [index, reading] of request.readings.entries()) {
      const problem = problemOf(() => checkReading(reading));
      if (problem) throw new PremiseError(problem.code, `reading ${index + 1}: ${messageOf(problem)}`);
    }
    const outcome = await this.line.join(address, this.ingesting, request);
    if (outcome instanceof PremiseError) throw outcome;
    return outcome;
  }

  async setConsent(address: Address, { subject, granted }: wire.SetConsentRequest): Promise<MemoryReceipt> {
    checkName('the subject', subject);
    const receipt = await this.inPages(address, async (reader) => {
      const kept = { ...NOTHING_SHELVED, consents: await consentsOf(reader, [subject]), doomed: [] };
      return {
        ...(granted ? kept : await shelveSubject(reader, subject, MemoryClass.USER)),
        kind: 'consent',
        subject,
        granted,
      };
    });
    if (!granted) await this.list(address, { kind: 'consent', subject });
    return receipt;
  }

  /** Gives how many versions this erasure has forgotten in the scope, in this call and in earlier ones. */
  async erase(address: Address, subject: string, erasure: string): Promise<number> {
    checkName('the subject', subject);
    await this.inPages(address, async (reader) => {
      const series = await seriesOfSubject(reader, subject);
      return { ...(await shelveSubject(reader, subject)), kind: 'erase', erasure, subject, series };
    });
    return this.store.partition.read(address, ({ erased }) => erased.get(erasure) ?? 0);
  }

  /** Does all that is due. Other writes get their turns between its pages. */
  keepUp(address: Address, byAge: boolean): Promise<MemoryReceipt> {
    return this.inPages(address, async (reader, state) => ({
      ...(await lookUpChores(reader, state, byAge)),
      kind: 'upkeep',
    }));
  }

  async setPolicy(address: Address, policy: MemoryPolicy = MemoryPolicy.create()): Promise<void> {
    await this.line.alone(address, () => this.store.partition.execute(address, { kind: 'policy', policy }));
  }

  /** Puts what a request has forgotten on the erasure list, before it is answered. A repeat finds the same. */
  private async list(
    address: Address,
    what: { kind: 'record'; id: string } | { kind: 'consent'; subject: string },
  ): Promise<void> {
    if (!this.erasures) return;
    const refs = await this.store.read(address, (reader) =>
      reader.query<KeyRef>(
        (bind) => `SELECT key_block AS block, key_slot AS slot FROM ${T.records}
          WHERE scope = $1 AND status = ${MemoryStatus.FORGOTTEN} AND key_block IS NOT NULL
            AND ${what.kind === 'record' ? `id = ${bind(what.id)}` : `subject = ${bind(what.subject)} AND class = ${MemoryClass.USER}`}
          ORDER BY number`,
      ),
    );
    const place = { tenant: address.tenant, scope: scopeNameOf(address.id) };
    if (refs.length > 0) await this.erasures.add({ version: 1, ...place, ...what, keys: refs.map(keyName) });
  }

  private change(address: Address, look: Look<Change>): Promise<ScopeAnswer> {
    const keysFor = (change: Change): number => {
      if (change.kind === 'upkeep') return change.chores.days.length + change.chores.evictable.length;
      return change.kind === 'revise' ? 1 : 0;
    };
    return this.line.alone(address, () => this.store.change(address, { look, keysFor }));
  }

  /** Repeats a change until it changes no record. */
  private async inPages(address: Address, look: Look<Change>): Promise<MemoryReceipt> {
    const answers: ScopeAnswer[] = [];
    do answers.push(await this.change(address, look));
    while (answers.at(-1)?.changes.length);
    return this.receiptOf(address, answers);
  }

  /** A receipt is given only once the keys and the rows that it speaks of are gone. */
  private async receiptOf(address: Address, answers: readonly ScopeAnswer[]): Promise<MemoryReceipt> {
    await this.store.destroyKeys(address);
    await this.store.partition.projected();
    const changes = new Map(
      answers.flatMap((answer) => answer.changes).map((change) => [`${change.version} ${change.id}`, change]),
    );
    return {
      scope: scopeNameOf(address.id),
      timeMs: answers.at(-1)?.timeMs ?? 0,
      changes: [...changes.values()],
      keysDestroyed: answers.reduce((sum, { keysDestroyed }) => sum + keysDestroyed, 0),
    };
  }

  private async admit(address: Address, requests: Offer[][]): Promise<wire.Admission[][]> {
    const offers = requests.flat();
    const look: Look<Change> = async (reader) => ({
      ...(await shelveOffers(reader, offers)),
      kind: 'remember',
      offers,
    });
    const { admissions } = await this.store.change(address, { look, keysFor: () => offers.length });
    return requests.map(({ length }) => admissions.splice(0, length));
  }

  private async ingest(
    address: Address,
    requests: wire.AddReadingsRequest[],
  ): Promise<(wire.AddReadingsResponse | PremiseError)[]> {
    const refusals = new Map<wire.AddReadingsResponse | undefined, PremiseError>();
    const tallies = requests.map(() => wire.AddReadingsResponse.create());
    const arrivals = new Map<string, Arrival[]>();
    const days = new Set<string>();
    for (const [index, { readings, subject }] of requests.entries()) {
      for (const reading of readings) {
        const arrival = { reading, subject, tally: tallies[index] as wire.AddReadingsResponse };
        if (arrivals.get(reading.series)?.push(arrival) === undefined) arrivals.set(reading.series, [arrival]);
        days.add(summaryId(reading.series, dayOf(reading.timeMs)));
      }
    }
    const find = async (ref: KeyRef): Promise<SealingKey> =>
      (await this.store.findKey(address, ref)) ??
      Promise.reject(new PremiseError('unavailable', 'a series changed while it was read'));
    const look: Look<() => Promise<Change>> = async (reader) => {
      const [found, records] = [await lookUpSeries(reader, arrivals), await byIds(reader, [...days])];
      const subjects = new Map([...found].map(([name, { subject }]) => [name, subject]));
      for (const [index, request] of requests.entries()) {
        const problem = problemOf(() => claimSeries(subjects, request));
        if (problem) refusals.set(tallies[index], problem);
      }
      for (const [name, all] of arrivals) {
        if (refusals.size > 0)
          arrivals.set(
            name,
            all.filter(({ tally }) => !refusals.has(tally)),
          );
      }
      // Keys come from NATS, so they are fetched once the transaction is over.
      return async () => {
        const series = new Map<string, Series>();
        for (const [name, rows] of found) series.set(name, await withSecrets(rows, find));
        return { ...NOTHING_SHELVED, records, kind: 'ingest', arrivals, series };
      };
    };
    const count = requests.reduce((sum, { readings }) => sum + readings.length, 0);
    await this.store.change(address, { look, keysFor: () => count + days.size + arrivals.size });
    return tallies.map((tally) => refusals.get(tally) ?? tally);
  }
}

function problemOf(check: () => void): PremiseError | undefined {
  try {
    check();
    return undefined;
  } catch (error) {
    if (error instanceof PremiseError) return error;
    throw error;
  }
}
