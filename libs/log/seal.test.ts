import { createHmac } from 'node:crypto';
import { expect, it } from 'vitest';
import { keyedDigest } from './seal.js';

it.each([0, 32, 64, 65])("a keyed digest is the start of OpenSSL's HMAC, with a key of %i bytes", (keyBytes) => {
  const bytes = (length: number) => Uint8Array.from({ length }, (_, index) => (index * 151 + length) % 256);
  const key = bytes(keyBytes);
  for (const data of [...[4_096, 0, 1, 55, 56, 64, 4_097].map(bytes), '', 'é\u{1f600}']) {
    expect(keyedDigest(key, data)).toEqual(createHmac('sha256', key).update(data).digest().subarray(0, 16));
  }
});
