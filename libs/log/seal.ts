import { createCipheriv, createDecipheriv, createHmac, hash, randomBytes } from 'node:crypto';

export const KEY_BYTES = 32;
const NONCE_BYTES = 12;
const TAG_BYTES = 16;
const DIGEST_BYTES = 16;
/** Of SHA-256. */
const BLOCK_BYTES = 64;
const SHORT_BYTES = 4 * 1024;

const scratch = Buffer.alloc(BLOCK_BYTES + SHORT_BYTES);
let nonces = Buffer.alloc(0);

/** Nonces are drawn in bulk, since one draw costs as much as sealing a small message. */
function nextNonce(): Buffer {
  if (nonces.length === 0) nonces = randomBytes(NONCE_BYTES * 512);
  const nonce = nonces.subarray(0, NONCE_BYTES);
  nonces = nonces.subarray(NONCE_BYTES);
  return nonce;
}

/** AES-256-GCM, as nonce, ciphertext, tag. */
export function seal(key: Uint8Array, plain: Uint8Array): Uint8Array {
  const nonce = nextNonce();
  const cipher = createCipheriv('aes-256-gcm', key, nonce);
  return Buffer.concat([nonce, cipher.update(plain), cipher.final(), cipher.getAuthTag()]);
}

/** Throws if the key is wrong or the bytes were changed. */
export function unseal(key: Uint8Array, sealed: Uint8Array): Uint8Array {
  const decipher = createDecipheriv('aes-256-gcm', key, sealed.subarray(0, NONCE_BYTES), { authTagLength: TAG_BYTES });
  decipher.setAuthTag(sealed.subarray(-TAG_BYTES));
  const plain = decipher.update(sealed.subarray(NONCE_BYTES, -TAG_BYTES));
  decipher.final();
  return plain;
}

/** 128 bits of HMAC-SHA-256. */
export function keyedDigest(key: Uint8Array, data: Uint8Array | string): Buffer {
  const bytes = typeof data === 'string' ? Buffer.from(data) : data;
  if (key.length > BLOCK_BYTES || bytes.length > SHORT_BYTES)
    return createHmac('sha256', key).update(bytes).digest().subarray(0, DIGEST_BYTES);
  // RFC 2104 spelt out, since an Hmac object costs several times what the two hashes of a short message do.
  pad(key, 0x36);
  scratch.set(bytes, BLOCK_BYTES);
  const inner = hash('sha256', scratch.subarray(0, BLOCK_BYTES + bytes.length), 'binary');
  pad(key, 0x5c);
  const outer = hash(
    'sha256',
    scratch.subarray(0, BLOCK_BYTES + scratch.write(inner, BLOCK_BYTES, 'binary')),
    'binary',
  );
  scratch.fill(0, 0, BLOCK_BYTES + bytes.length);
  return Buffer.from(outer.slice(0, DIGEST_BYTES), 'binary');
}

function pad(key: Uint8Array, mask: number): void {
  for (let index = 0; index < BLOCK_BYTES; index++) scratch[index] = (key[index] ?? 0) ^ mask;
}
