import { ScalarType } from '@bufbuild/protobuf';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { HTTP_SERVICES } from '../grpc-transport.js';
import { membersOf, type Shape } from './json-shape.js';
import { readMessage } from './read-message.js';
import { readQuery } from './read-query.js';
import { routesOf } from './routes.js';
import { isAlwaysWritten, writeMessage } from './write-message.js';

const routes = routesOf(HTTP_SERVICES);
const requestOf = (name: string) => routes.find(({ method }) => method.name === name)!.method.input;
const submit = requestOf('SubmitRun');

/** Values as an answer would spell them. */
function valuesOf(shape: Shape, depth = 0): fc.Arbitrary<unknown> {
  switch (shape.kind) {
    case 'message': {
      const members = [...membersOf(shape.type).values()].filter(
        (member) => member.shape.kind !== 'base64' && (depth < 5 || isAlwaysWritten(member)),
      );
      const fields = Object.fromEntries(members.map(({ name, shape }) => [name, valuesOf(shape, depth + 1)]));
      const required = members.filter((member) => isAlwaysWritten(member) || member.field.scalar === ScalarType.BYTES);
      return fc
        .record(fields, { requiredKeys: required.map(({ name }) => name), noNullPrototype: true })
        .filter((value) =>
          shape.type.oneofs.every(
            (oneof) => members.filter(({ name, field }) => field.oneof === oneof && name in value).length < 2,
          ),
        );
    }
    case 'list':
      return depth < 5 ? fc.array(valuesOf(shape.of, depth), { maxLength: 2 }) : fc.constant([]);
    case 'map':
      return fc.dictionary(fc.stringMatching(/^[a-z"]{1,4}$/), valuesOf(shape.of, depth), { maxKeys: 2 });
    case 'json':
      return fc.jsonValue({ maxDepth: 2 });
    case 'enum':
      return fc.constantFrom(...shape.words.values());
    case 'integer':
      return fc.integer(shape);
    case 'number':
      return fc.float({ noNaN: true, noDefaultInfinity: true });
    case 'boolean':
      return fc.boolean();
    default:
      return fc.string({ unit: 'binary', maxLength: 4 });
  }
}

describe('messages as JSON', () => {
  it.each(routes)('carries the request and the answer of $path through protobuf unchanged', ({ method, codecs }) => {
    for (const [type, codec] of [
      [method.input, codecs.requestType],
      [method.output, codecs.responseType as typeof codecs.requestType],
    ] as const) {
      const property = fc.property(valuesOf({ kind: 'message', type }), fc.nat(2), (value, indent) => {
        const json = JSON.stringify(value, null, indent);
        const decoded = codec.decode(codec.encode(codec.fromPartial(readMessage(type, json))).finish());
        expect(JSON.parse(writeMessage(type, decoded as never))).toEqual(JSON.parse(json));
      });
      fc.assert(property, { seed: 1, numRuns: 10 });
    }
  });

  it("takes a user's JSON as it was written", () => {
    const input = '{"b": 0.10000000000000000000001,\n "a": [1e400, -0, "]}\\""]}';
    expect(readMessage(submit, `{"input": ${input} , "key": null}`)).toEqual({ inputJson: input });
    expect(readMessage(submit, '{"input": null, "plan": {"goal": 1.0}}')).toEqual({
      inputJson: 'null',
      plan: '{"goal": 1.0}',
    });
  });

  it('takes a file as text, as JSON or in base64, and writes base64 only for what is not text', () => {
    const { files } = readMessage(submit, '{"files": [{"data": "é"}, {"data": [1.0]}, {"dataBase64": "/wA="}]}');
    expect(files).toEqual([Buffer.from('é'), Buffer.from('[1.0]'), Buffer.of(255, 0)].map((data) => ({ data })));
    expect(writeMessage(submit, { files })).toBe('{"files":[{"data":"é"},{"data":"[1.0]"},{"dataBase64":"/wA="}]}');
  });

  it('never accepts a damaged body that is not JSON', () => {
    const body = '{"agent": "a", "input": {"k": [1, true]}, "files": [{"name": "n"}], "priority": -10, "key": null}';
    for (let at = 0; at <= body.length; at++) {
      for (const piece of ['', ...',:"{}[]0-.\\\n\u00a0', '//', '/**/', 'null']) {
        for (const damaged of [0, 1].map((cut) => body.slice(0, at) + piece + body.slice(at + cut))) {
          try {
            readMessage(submit, damaged);
          } catch (error) {
            expect(error).toHaveProperty('code', 'input_invalid');
            continue;
          }
          expect(() => JSON.parse(damaged), damaged).not.toThrow();
        }
      }
    }
  });

  it.each([
    ['SubmitRun', '[]', 'the request must be an object'],
    ['SubmitRun', 'agent=a', 'the body is not valid JSON: expected a value at position 0'],
    ['SubmitRun', '{"inputJson": "1"}', 'has no field "inputJson". Its fields are key, agent, plan, input,'],
    ['SubmitRun', '{"key": "a", "key": "b"}', 'has key twice'],
    ['SubmitRun', '{"key": "\\ud800"}', 'key holds half of a surrogate pair'],
    ['SubmitRun', '{"budget": {"steps": -1}}', 'budget.steps must be a whole number from 0 to 4294967295'],
    ['SubmitRun', '{"deadlineMs": 9007199254740993}', 'deadlineMs must be a whole number'],
    ['SubmitRun', '{"files": [{"dataBase64": "a b"}]}', 'files[0].dataBase64 is not base64'],
    ['SubmitRun', '{"files": [{"data": "", "dataBase64": ""}]}', 'takes data or dataBase64, not both'],
    ['SubmitRun', `{"input": ${'['.repeat(9_999)}${']'.repeat(9_999)}}`, 'limit of 64 levels'],
    ['SubmitRun', `{"plan": ["${'x'.repeat(8 << 20)}", never read`, 'plan is past the limit of 8 MiB'],
    ['SubmitRun', `{"input": "${'é'.repeat(4 << 20)}"}`, 'input is past the limit of 8 MiB'],
    ['ListRuns', `{"positions": [${'"",'.repeat(1_000_001)} never read`, 'limit of 1000000 list items'],
    ['ListRuns', '{"status": "done"}', 'status must be one of running, waiting,'],
    ['PutTrigger', '{"spec": {"schedule": {}, "webhook": {}}}', 'takes schedule or webhook, not both'],
    ['AddReadings', '{"readings": [{"values": {"x": 1e999}}]}', 'readings[0].values["x"] must be a finite number'],
    ['AddReadings', '{"readings": [{"values": {"__proto__": 1}}]}', 'cannot have the key "__proto__"'],
  ])('names the fault of body %#', (method, body, message) => {
    expect(() => readMessage(requestOf(method), body)).toThrow(message);
  });
});

describe('queries', () => {
  it('reads each value by the type of its field', () => {
    const fields = readQuery(
      requestOf('ListRuns'),
      'agent=007&status=FAILED&pageSize=2&positions=a%26b&positions=true',
    );
    expect(fields).toEqual({ agent: '007', status: 4, pageSize: 2, positions: ['a&b', 'true'] });
  });

  it.each([
    ['GetRun', 'id=a&id=b', 'id is given twice'],
    ['GetRun', 'id=%ff', 'not percent-encoded UTF-8'],
    ['GetRun', 'id.x=a', 'id has no fields'],
    ['GetRun', 'wait=yes', 'wait must be true or false'],
    ['GetHypothesis', 'at=1', 'at is an object'],
    ['GetHypothesis', 'at.when=1', 'at has no field "when"'],
  ])('refuses %s?%s', (method, query, message) => {
    expect(() => readQuery(requestOf(method), query)).toThrow(message);
  });
});
