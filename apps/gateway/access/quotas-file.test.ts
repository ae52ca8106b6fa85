import { describe, expect, it } from 'vitest';
import { parseQuotas } from './quotas-file.js';

describe('a quotas file', () => {
  it('reads YAML and JSON alike', () => {
    const read = parseQuotas("quotas:\r\n  '*': { calls: 10 / s }\r\n  1234: { openRuns: 0 }\r\n");
    expect(read).toEqual(parseQuotas('{"quotas": {"1234": {"openRuns": 0}, "*": {"calls": "10 / s"}}}'));
    expect(read.get('*')?.calls).toMatchObject({ count: 10, periodMs: 1_000 });
    for (const text of ['# none yet', 'quotas:']) expect(parseQuotas(text).size).toBe(0);
    expect(parseQuotas('quotas: { acme: }').get('acme')).toEqual({});
  });

  it.for([
    ['limits: []', 'one field, "quotas"'],
    ['quotas: [a]', 'quotas must be a set of fields'],
    ['quotas: { a b: {} }', `"a b" is not a tenant's name`],
    ['quotas: { acme: { call: 1/s } }', 'has "call", which is not one of'],
    ['quotas: { acme: { runs: 10 } }', 'runs of acme must be such as 10/s'],
    ['quotas: { acme: { streams: -1 } }', 'streams of acme must be a whole number, not -1'],
  ])('names the fault in %s', ([text, message]) => expect(() => parseQuotas(text!)).toThrow(message));
});
