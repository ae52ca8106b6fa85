import { hash, randomBytes, timingSafeEqual } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import { encode } from '#lib/contracts/codec.js';
import { StoredApiKey, type ApiKey } from '#lib/contracts/generated/premise/v1/access_service.js';
import { limits } from '#lib/contracts/limits.js';
import { Bucket } from '#lib/log/jetstream/bucket.js';
import type { Nats } from '#lib/log/jetstream/connection.js';
import { token } from '#lib/log/names.js';
import { PremiseError } from '#lib/platform/errors.js';
import type { RevocationList } from './revocation-list.js';

const REVOKED = 'premise.keys.revoked';
/** How long a key is trusted without a look at the bucket, in case word of its revocation was lost. */
const FRESH_MS = 2_000;
/** `prm_<tenant>_<id><secret>`. */
const KEY = /^prm_([\w-]{1,64})_([\da-f]{16})[\da-f]{48}$/;
const ID = /^[\da-f]{16}$/;

type Draft = Pick<ApiKey, 'tenant' | 'name' | 'roles' | 'expiresAtMs'>;

export function digestOf(credential: string): Buffer {
  return hash('sha256', credential, 'buffer');
}

/** Each tenant's API keys. They are random, so a plain hash keeps them as safe as a slow one would. */
export class ApiKeys {
  private readonly bucket: Bucket;
  private readonly recent = new LRUCache<string, Promise<StoredApiKey | undefined>>({ max: 10_000, ttl: FRESH_MS });

  constructor(
    private readonly nats: Nats,
    private readonly revocations?: RevocationList,
  ) {
    this.bucket = new Bucket(nats, 'premise_api_keys');
  }

  /** Follows revocations until the result is called. */
  async follow(): Promise<() => void> {
    await this.bucket.ensure();
    return this.nats.hear(REVOKED, () => this.recent.clear());
  }

  async isEmpty(): Promise<boolean> {
    return (await this.bucket.keys('')).length === 0;
  }

  async create(draft: Draft): Promise<{ key: ApiKey; secret: string }> {
    if ((await this.bucket.keys(`${token(draft.tenant)}.`)).length >= limits.apiKeys) {
      throw new PremiseError('limit_exceeded', `a tenant may have at most ${limits.apiKeys} keys`);
    }
    const id = randomBytes(8).toString('hex');
    const secret = `prm_${draft.tenant}_${id}${randomBytes(24).toString('hex')}`;
    const key = { ...draft, id, createdAtMs: Date.now(), revokedAtMs: 0 };
    await this.write({ key, digest: digestOf(secret) }, key);
    return { key, secret };
  }

  async list(tenant: string): Promise<ApiKey[]> {
    const stored = await Promise.all((await this.bucket.keys(`${token(tenant)}.`)).map((name) => this.read(name)));
    return stored.flatMap((each) => each?.key ?? []).sort((a, b) => a.createdAtMs - b.createdAtMs);
  }

  /** `check` may refuse, by throwing. */
  async revoke(tenant: string, id: string, check: (key: ApiKey) => void): Promise<ApiKey> {
    const stored = ID.test(id) ? await this.read(nameOf({ tenant, id })) : undefined;
    if (!stored?.key) throw new PremiseError('not_found', `the tenant ${tenant} has no key with that id`);
    check(stored.key);
    const key = { ...stored.key, revokedAtMs: stored.key.revokedAtMs || Date.now() };
    await this.write({ ...stored, key }, key);
    this.recent.clear();
    this.nats.tell(REVOKED);
    // Last, since a folder that is away must not keep a key in use.
    await this.revocations?.add(key);
    return key;
  }

  /** For a restore: revokes each of these ids that is in use, as of the time given. Gives how many were. */
  async revokeAgain(revocations: ReadonlyMap<string, number>): Promise<number> {
    let count = 0;
    for (const name of await this.bucket.keys('')) {
      const revokedAtMs = revocations.get(name.slice(name.lastIndexOf('.') + 1));
      const stored = revokedAtMs ? await this.read(name) : undefined;
      if (!revokedAtMs || !stored?.key || stored.key.revokedAtMs) continue;
      await this.write({ ...stored, key: { ...stored.key, revokedAtMs } }, stored.key);
      count++;
    }
    return count;
  }

  /** The record of a key that was once made, whatever has become of it. */
  async find(credential: string): Promise<ApiKey | undefined> {
    const [, tenant, id] = KEY.exec(credential) ?? [];
    if (!tenant || !id) return undefined;
    const name = nameOf({ tenant, id });
    let reading = this.recent.get(name);
    if (!reading) {
      this.recent.set(name, (reading = this.read(name)));
      reading.catch(() => this.recent.delete(name));
    }
    const stored = await reading;
    return stored && timingSafeEqual(stored.digest, digestOf(credential)) ? stored.key : undefined;
  }

  private async read(name: string): Promise<StoredApiKey | undefined> {
    const entry = await this.bucket.get(name);
    return entry && StoredApiKey.decode(entry.value);
  }

  private async write(stored: StoredApiKey, key: ApiKey): Promise<void> {
    await this.bucket.put(nameOf(key), encode(StoredApiKey, stored));
  }
}

function nameOf({ tenant, id }: Pick<ApiKey, 'tenant' | 'id'>): string {
  return `${token(tenant)}.${id}`;
}
