import fc from 'fast-check';
import { afterAll, expect, it } from 'vitest';
import { z } from 'zod';
import { testKit } from '#app/test-kit/index.js';
import { buildPlan, specialist, tool } from '../index.js';

const echo = tool({ name: 'echo', run: (input) => input });
const lookUp = tool({
  name: 'look-up',
  input: z.object({ id: z.string() }),
  run: ({ id }) => ({ status: 'lost', lines: [{ 'unit price': 2 }, { 'unit price': 3 }], in: id }),
});
const double = tool({ name: 'double', input: z.object({ n: z.number() }), run: ({ n }) => 2 * n });
const clerk = specialist({ name: 'clerk', tools: [double], run: (n: number, { call }) => call(double, { n }) });
const kit = await testKit([echo, lookUp, clerk]);
afterAll(() => kit.close());

it('gives the plan that one would write', () => {
  const plan = buildPlan<{ id: string }>({ goal: 'Look', tools: [lookUp] }, ({ input, step, assume, cel }) => {
    const order = step('the-order', lookUp, input);
    const lost = assume('lost', cel`${order.status} == ${'lost'}`);
    return step('again', lookUp, { id: order.in }, { assumes: [lost], needs: [order], approval: true }).lines;
  });
  expect(plan).toStrictEqual({
    goal: 'Look',
    tools: ['look-up'],
    assumptions: { lost: 'steps["the-order"].status == "lost"' },
    steps: [
      { id: 'the-order', tool: 'look-up', input: '${input}' },
      {
        id: 'again',
        tool: 'look-up',
        input: { id: '${steps["the-order"]["in"]}' },
        assumes: ['lost'],
        needs: ['the-order'],
        approval: true,
      },
    ],
    result: '${steps.again.lines}',
  });
});

it('runs with fan-outs, specialists, questions, waits and conditions', async () => {
  const plan = buildPlan('Total', ({ step, forEach, ask, sleep, cel, text }) => {
    const order = step('order', lookUp, { id: 'a' });
    const prices = forEach('prices', order.lines, double, (line) => ({ n: line['unit price'] }));
    const tip = ask('tip', text`Tip on $${prices[0]}?`, { outputSchema: z.number() });
    const nap = sleep('nap', 86_400_000, { needs: [tip] });
    step('never', echo, {}, { when: cel`size(${prices}) > ${2}` });
    return { prices, tip: step('twice', clerk, tip, { needs: [nap] }), said: text`${tip}` };
  });
  const waiting = await kit.run({ plan });
  expect(waiting.asks[0]?.text).toBe('Tip on $4?');
  const run = await kit.answer(waiting, 5);
  expect([run.result, run.steps.never?.status]).toEqual([{ prices: [4, 6], tip: 10, said: '5' }, 'skipped']);
});

it('keeps any text as text, in inputs, texts and conditions', async () => {
  const unit = fc.constantFrom('$', '{', '}', '${', '${input}', '"', "'", '\\', '\n', '\0', ' ', ')', 'é', '😀');
  const hostile = fc.string({ unit, maxLength: 6 });
  const property = fc.asyncProperty(hostile, hostile, async (a, b) => {
    const plan = buildPlan<Record<string, string>>('Echo', ({ input, step, cel, text }) => {
      const said = step('said', echo, { [a]: [b], whole: text`${a}${b}${input[a]}${text`${a}`}${b}` });
      return [said, cel`${input[a]} == ${b} && ${{ [a]: b }} == ${input}`];
    });
    const run = await kit.run({ plan, input: { [a]: b } });
    expect(run.result).toEqual([{ [a]: [b], whole: a + b + b + a + b }, true]);
  });
  await fc.assert(property, { seed: 9, numRuns: 100 });
});

it('refuses what would be misread', () => {
  const building = (build: Parameters<typeof buildPlan<{ n: number }>>[1]) => () => buildPlan('Fail', build);
  expect(building(({ input }) => `${input.n}`)).toThrow('input.n has no value until the run');
  expect(building(({ input }) => ({ ...input }))).toThrow('input has no value until the run');
  expect(building(({ step }) => [step('a', echo, 1), step('a', echo, 2)])).toThrow('two steps have the id "a"');
  expect(building(({ cel }) => cel`1 == ${undefined}`)).toThrow('not JSON');
  // @ts-expect-error A string is not a condition.
  expect(building(({ assume }) => assume('a', 'true'))).toThrow('a condition is cel`...`');
  // @ts-expect-error The tool takes a string.
  building(({ input, step }) => step('a', lookUp, { id: input.n }));
  // @ts-expect-error Its output has no such field.
  building(({ step }) => step('a', lookUp, { id: '' }).state);
});
