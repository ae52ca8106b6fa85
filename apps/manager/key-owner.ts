import type * as wire from '#lib/contracts/generated/premise/v1/effect_key.js';
import type {
  RecordEffectKeyRequest,
  RecordEffectKeyResponse,
} from '#lib/contracts/generated/premise/v1/operations_service.js';
import { parseJson } from '#lib/contracts/json.js';
import { checkSize } from '#lib/contracts/limits.js';
import type { KeyModel } from '#lib/effect-keys/key-decider.js';
import type { Address } from '#lib/log/decider.js';
import type { Aggregates } from '#lib/log/kinds.js';
import { PremiseError } from '#lib/platform/errors.js';

/** An effect has still happened after its subject is erased. */
const ERASED_OUTPUT = Buffer.from('null');
const LOST_RUN = { runId: 'lost', serial: 1 };

/** The manager of one partition's effect keys, for one term. */
export class KeyOwner {
  constructor(private readonly partition: Aggregates<KeyModel>) {}

  async claim(address: Address, request: wire.ClaimKeyRequest): Promise<wire.ClaimKeyResponse> {
    for (;;) {
      const claim = await this.partition.execute(address, { kind: 'claim', ...request });
      if (!claim) throw new Error('a claim got no answer');
      if (claim.kind === 'held')
        return { outcome: { $case: 'held', value: { generation: claim.generation, doubted: claim.doubted ?? false } } };
      if (claim.kind === 'taken') return { outcome: { $case: 'taken', value: { runId: claim.runId } } };
      const output = await this.partition.read(address, ({ outputContent }, content) => {
        if (outputContent !== claim.outputContent) return undefined;
        return content.holds(outputContent) ? content.read(outputContent) : ERASED_OUTPUT;
      });
      // Without it, the effect has been undone in between.
      if (output) return { outcome: { $case: 'done', value: { runId: claim.runId, output } } };
    }
  }

  async record(address: Address, request: wire.RecordKeyRequest): Promise<wire.RecordKeyResponse> {
    await this.partition.withSpareKeys(address, request.subject ? 1 : 0, (spareKeys) =>
      this.partition.execute(address, { kind: 'record', ...request, spareKeys }),
    );
    return {};
  }

  /** An operator says that the key's effect has happened, in a run that a restore has lost. */
  async recordLost(
    address: Address,
    { outputJson, subject }: RecordEffectKeyRequest,
  ): Promise<RecordEffectKeyResponse> {
    const output = Buffer.from(outputJson || 'null');
    checkSize('the output', output.length);
    parseJson(output, 'the output');
    const { outcome } = await this.claim(address, LOST_RUN);
    if (outcome?.$case === 'taken')
      throw new PremiseError('refused', `run ${outcome.value.runId} holds that key; settle its effect there`);
    await this.record(address, { ...LOST_RUN, output, subject });
    return { recorded: outcome?.$case === 'held' };
  }

  async release(address: Address, request: wire.ReleaseKeyRequest): Promise<wire.ReleaseKeyResponse> {
    await this.partition.execute(address, { kind: 'release', ...request });
    return {};
  }
}
