import { expect, it } from 'vitest';
import { encode } from './codec.js';
import { File } from './generated/premise/v1/common.js';

it("gives the library's bytes at every size, and later messages leave them as they are", () => {
  const files = Array.from({ length: 400 }, (_, n) => ({
    name: `é${n}`,
    data: new Uint8Array((n * n) % 9_001).fill(n),
  }));
  const encoded = files.map((file) => encode(File, file));
  const base64 = (bytes: Uint8Array) => Buffer.from(bytes).toString('base64');
  expect(encoded.map(base64)).toEqual(files.map((file) => base64(File.encode(file).finish())));
});
