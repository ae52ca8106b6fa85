// What a restore learns from the folder that is kept apart: the erasures, revocations and effects that came after.
import { join } from 'node:path';
import { RevocationList } from '#app/gateway/access/revocation-list.js';
import { EffectList } from '#app/manager/effect-list.js';
import { LostEffects } from '#app/manager/lost-effects.js';
import { ErasureList, type Erasure } from '#app/memory/erasure-list.js';
import type { Cut } from '#lib/contracts/generated/premise/v1/backup.js';
import { namesIn } from '#lib/log/files/durable-file.js';
import { originOf } from '#lib/log/names.js';
import { PremiseError } from '#lib/platform/errors.js';

const WITHOUT = 'With --no-erasures, what was erased after the backup comes back';

export interface KeptApart {
  readonly erasures: Erasure[];
  /** Undefined if the gateways kept no list. */
  readonly revocations: ReadonlyMap<string, number> | undefined;
  readonly lost: LostEffects;
  /** False if the managers kept no list. */
  readonly listsEffects: boolean;
  /** Copies the lists to the new installation's folder, for its own restores. */
  copyTo(dir: string): Promise<void>;
}

/** `given` is the option's value, of which false does without. */
export async function readKeptApart(given: string | false | undefined, { stores }: Cut): Promise<KeptApart> {
  const [manager, memory] = ['manager', 'memory'].map((name) => stores.find(({ service }) => service === name));
  const lost = new LostEffects(manager);
  if (given === false)
    return { erasures: [], revocations: undefined, lost, listsEffects: false, copyTo: () => Promise.resolve() };
  const dir = given ?? process.env.PREMISE_ERASURES_DIR;
  if (!dir) {
    const where = 'PREMISE_ERASURES_DIR, or erasures/ in a data folder';
    throw new PremiseError(
      'usage',
      `name the old installation's erasure list (its ${where}) with --erasures DIR. ${WITHOUT}`,
    );
  }
  const [managerOrigin, memoryOrigin] = [manager, memory].map((store) => store?.manifest && originOf(store.manifest));
  const erasures = await listedErasures(dir, memoryOrigin);
  const revocations = await new RevocationList(dir).read();
  const effects = managerOrigin ? new EffectList(dir, managerOrigin) : undefined;
  for await (const effect of effects?.read() ?? []) lost.add(effect);
  return {
    ...{ erasures, revocations, lost, listsEffects: (await effects?.exists()) ?? false },
    async copyTo(target) {
      if (memoryOrigin) {
        const list = await new ErasureList(target, memoryOrigin).ensure();
        for (const erasure of erasures) await list.add(erasure);
      }
      for (const [id, revokedAtMs] of revocations ?? []) await new RevocationList(target).add({ id, revokedAtMs });
      if (managerOrigin) await effects?.copyTo(new EffectList(target, managerOrigin));
    },
  };
}

/** A backup from before the memory service first started names no list, so whatever the folder has counts. */
async function listedErasures(dir: string, origin: string | undefined): Promise<Erasure[]> {
  const origins = origin ? [origin] : ((await namesIn(dir)) ?? []).filter((name) => /^[0-9a-f]{12}$/.test(name));
  const lists = await Promise.all(origins.map((each) => new ErasureList(dir, each).read()));
  if (origin && !lists[0])
    throw new PremiseError(
      'input_invalid',
      `${dir} is not this backup's erasure list: there is no ${join(dir, origin)}. ${WITHOUT}`,
    );
  return lists.flatMap((list) => list ?? []);
}
