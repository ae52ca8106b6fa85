// What the YAML files that an operator names in a setting have in common.
import { readFile } from 'node:fs/promises';
import { parse } from 'yaml';
import { decodeText } from '#lib/contracts/decode-text.js';
import { messageOf, PremiseError } from './errors.js';

/** In place of a tenant's name: each one that has no entry of its own, counted apart. */
export const EACH_TENANT = '*';

/** Whatever goes wrong is reported with the variable and the path. */
export async function readSettingsFile<T>(variable: string, path: string, read: (text: string) => T): Promise<T> {
  try {
    return read(decodeText(await readFile(path)).text);
  } catch (cause) {
    throw new PremiseError('config_invalid', `${variable} (${path}): ${messageOf(cause)}`, { cause });
  }
}

/** The fields of a file in YAML or JSON. An empty file has none. */
export function fieldsOfFile(text: string): Record<string, unknown> {
  return fieldsOf(parse(text, { logLevel: 'error' }) ?? {}, 'the file');
}

export function fieldsOf(value: unknown, what: string): Record<string, unknown> {
  if (typeof value === 'object' && value !== null && !Array.isArray(value)) return { ...value };
  throw new Error(`${what} must be a set of fields`);
}
