import { describe, expect, expectTypeOf, it, onTestFinished } from 'vitest';
import { z } from 'zod';
import * as mini from 'zod/mini';
import { scriptedModel, testKit } from '#app/test-kit/index.js';
import { agent } from '#lib/agents/index.js';
import { compileSchema } from '#lib/contracts/json-schema.js';
import { jsonSchemaOf } from '#lib/contracts/standard-schema.js';
import { planner, specialist, tool } from '#lib/sdk/index.js';

async function kitOf(...given: Parameters<typeof testKit>) {
  const kit = await testKit(...given);
  onTestFinished(() => kit.close());
  return kit;
}

describe('the JSON Schema of a Zod schema', () => {
  const tree: z.ZodType = z.object({
    get children() {
      return z.array(tree).optional();
    },
  });
  it.each<[string, z.ZodType, unknown, unknown?]>([
    ['an e-mail address', z.email(), 'ann@example.com', 'ann'],
    ['a URL', z.url(), 'http://例え.jp/a b', 1],
    ['a lookahead', z.string().regex(/^(?!x)/), 'y', 1],
    ['a plain pattern', z.string().regex(/^a+$/), 'aa', 'b'],
    ['a pattern with a flag', z.string().regex(/^a$/i), 'A'],
    ['text that is trimmed first', z.string().trim().max(1).regex(/^a$/), ' a '],
    ['a local time', z.iso.datetime({ local: true }), '2030-01-01T00:00'],
    ['a time', z.iso.datetime(), '2030-01-01T00:00:00Z', 'noon'],
    ['a duration', z.iso.duration(), 'PT0.5S'],
    ['cents', z.number().multipleOf(0.01), 0.07, '1'],
    ['a coerced number', z.coerce.number().int().min(1), '5', 0],
    ['a coerced date', z.coerce.date(), '2030-01-01', {}],
    ['a coerced bigint', z.coerce.bigint(), 5, {}],
    ['a preprocessed value', z.preprocess(Number, z.number()), '5'],
    ['a preprocessed date', z.preprocess((at: string) => new Date(at), z.date()), '2030-01-01'],
    ['a caught value', z.number().catch(0), 'many'],
    ['a default', z.object({ n: z.number().default(1) }), { more: 1 }, { n: 'x' }],
    ['a strict object', z.strictObject({}), {}, { more: 1 }],
    ['a recursive object', tree, { children: [{}] }, { children: [1] }],
  ])('takes what Zod takes of %s', (_what, schema, good, bad) => {
    const check = compileSchema(jsonSchemaOf(schema, 'input')!);
    expect([schema.safeParse(good).success, check(good)]).toEqual([true, undefined]);
    if (bad !== undefined) expect(check(bad)).toBeTypeOf('string');
  });

  it.each<[any, string]>([
    [z.object({ trip: z.object({ at: z.date() }) }), 'in its input schema, trip.at is a date, which JSON cannot carry'],
    [z.set(z.string()), 'use z.array()'],
    [mini.string(), 'cannot give its JSON Schema'],
  ])('is refused where it is defined if there is none: %#', (input, message) => {
    expect(() => tool({ name: 't', input, run: () => null })).toThrow(message);
  });

  it('leaves alone what Zod has already converted', () => {
    const converted = z.toJSONSchema(z.object({ a: z.string() }));
    expect(jsonSchemaOf(converted, 'input')).toBe(converted);
  });
});

function bank() {
  const paid: unknown[] = [];
  const pay = tool({
    ...{ name: 'pay', effect: true, approval: 'args.amount > 50', key: '${args.to}:${args.amount}' },
    input: z.object({
      to: z
        .string()
        .refine(async (to) => to !== 'nobody', 'is no customer')
        .transform((to) => ({ name: to })),
      amount: z.number().default(10),
    }),
    output: z.object({
      left: z
        .number()
        .refine((left) => left >= 0, 'is overdrawn')
        .transform(String),
    }),
    run(payment) {
      expectTypeOf(payment).toEqualTypeOf<{ to: { name: string }; amount: number }>();
      paid.push(payment);
      return { left: 100 - payment.amount, secret: 'stripped' };
    },
  });
  return { paid, pay };
}

it('applies defaults and transforms both ways, and its approval and key read the defaults', async () => {
  const { paid, pay } = bank();
  const clerk = specialist({
    ...{ name: 'clerk', tools: [pay] },
    input: z.object({ to: z.string().default('ann') }),
    async run({ to }, context) {
      const { left } = await context.call(pay, { to });
      expectTypeOf(left).toEqualTypeOf<string>();
      // @ts-expect-error A caller sends what the schema takes.
      await context.call(pay, { to: { name: to } }).catch(() => undefined);
      return { left };
    },
  });
  const kit = await kitOf([clerk]);
  expect(await kit.run({ agent: clerk })).toMatchObject({ result: { left: '90' }, asks: [] });
  expect((await kit.run({ agent: pay, input: { to: 'bob' } })).result).toEqual({ left: '90' });
  expect(paid).toEqual(['ann', 'bob'].map((name) => ({ to: { name }, amount: 10 })));
  // @ts-expect-error A result must have all that its schema asks for.
  tool({ name: 't', output: z.object({ a: z.string(), b: z.string() }), run: () => ({ a: '' }) });
});

it('causes no effect whose arguments fail a refinement, even as an approver edited them', async () => {
  const { paid, pay } = bank();
  const kit = await kitOf([pay]);
  const refused = await kit.run({ agent: pay, input: { to: 'nobody' } });
  expect(refused).toMatchObject({
    status: 'failed',
    reason: expect.stringContaining('/to: is no customer'),
    effects: [],
  });
  const waiting = await kit.run({ agent: pay, input: { to: 'ann', amount: 60 } });
  const edited = await kit.approve(waiting, { input: { to: 'nobody', amount: 60 } });
  expect(edited).toMatchObject({ status: 'failed', reason: expect.stringContaining('is no customer') });
  expect(paid).toEqual([]);
});

it('knows that an effect happened though its output fails a refinement, also on a replay', async () => {
  const { paid, pay } = bank();
  const clerk = specialist({
    ...{ name: 'clerk', tools: [pay] },
    async run(_input, context) {
      const code = await context.call(pay, { to: 'ann', amount: 200 }).catch((error) => error.code);
      await context.sleep(60_000);
      return code;
    },
  });
  const kit = await kitOf([clerk]);
  const run = await kit.approve(await kit.run({ agent: clerk }));
  expect(run).toMatchObject({ result: 'output_invalid', effects: [{ status: 'happened' }] });
  const lone = await kit.approve(await kit.run({ agent: pay, input: { to: 'bob', amount: 200 } }));
  expect(lone).toMatchObject({ status: 'failed', effects: [{ status: 'happened' }] });
  expect(paid).toHaveLength(2);
});

it('tells a model which refinement its call or its result fails, and asks nobody to approve that call', async () => {
  const { pay } = bank();
  const teller = agent({
    ...{ name: 'teller', instructions: 'Pay.', tools: [pay] },
    output: z.object({
      code: z
        .string()
        .refine((code) => code.length === 3, 'has three letters')
        .transform((code) => [...code]),
    }),
    check: ({ code }) => Array.isArray(code),
  });
  const call = { name: 'pay', input: { to: 'nobody', amount: 99 } };
  const model = scriptedModel([{ toolCalls: [call] }, { json: { code: 'no' } }, { json: { code: 'yes' } }]);
  const kit = await kitOf([teller], { model });
  expect(await kit.run({ agent: teller, input: { task: 'Pay' } })).toMatchObject({
    result: { code: ['y', 'e', 's'] },
    asks: [],
  });
  expect(model.requests[2]?.text).toMatch(/is no customer[^]*has three letters/);
});

it('asks again after an answer that fails a refinement, and parses a planner’s input', async () => {
  const even = z
    .number()
    .refine((n) => n % 2 === 0, 'must be even')
    .transform((n) => ({ half: n / 2 }));
  const asker = specialist({
    name: 'asker',
    run: async (_input, { ask }) => (await ask({ text: 'How many?', schema: even })).half,
  });
  const boss = planner({
    name: 'boss',
    input: z.object({ id: z.string().default('ask') }),
    plan: ({ input: { id } }) => ({ goal: 'Ask', steps: [{ id, specialist: 'asker' }], result: '${steps.ask}' }),
  });
  const kit = await kitOf([asker, boss]);
  const first = await kit.run({ agent: boss });
  await expect(kit.answer(first, 'two')).rejects.toThrow('must be number');
  const second = await kit.answer(first, 3);
  expect(second.asks[1]?.text).toContain('must be even');
  expect((await kit.answer(second, 4)).result).toBe(2);
});
