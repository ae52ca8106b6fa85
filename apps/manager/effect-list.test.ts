import { appendFileSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { describe, expect, it, onTestFinished } from 'vitest';
import { EffectList, type ListedEffect } from './effect-list.js';

function effect(step: string): ListedEffect {
  return { version: 1, position: 'g.0.1', tenant: 'acme', run: 'r', step, tool: 'pay', idempotencyKey: 'i', key: '' };
}

async function newList(): Promise<EffectList> {
  const dir = mkdtempSync(join(tmpdir(), 'premise-effects-'));
  const list = await new EffectList(dir, 'origin').ensure();
  onTestFinished(() => list.close().then(() => rmSync(dir, { recursive: true })));
  return list;
}

async function stepsIn(list: EffectList): Promise<string[]> {
  const steps: string[] = [];
  for await (const { step } of list.read()) steps.push(step);
  return steps;
}

const fileOf = ({ folder }: EffectList): string => join(folder, readdirSync(folder)[0]!);

describe('the list of effects', () => {
  it('has each effect once it is added, and leaves out a line that a crash cut short', async () => {
    const list = await newList();
    const steps = Array.from({ length: 1_000 }, (_, number) => `päy\n${number} 💶`);
    await Promise.all(steps.map((step) => list.add(effect(step))));
    appendFileSync(fileOf(list), '0123abcd {"vers');
    expect(await stepsIn(list)).toEqual(steps);
  });

  it('is read after a copy has changed its line ends, but not after it has changed an id', async () => {
    const list = await newList();
    for (const step of ['a', 'b']) await list.add(effect(step));
    const text = readFileSync(fileOf(list), 'utf8');
    writeFileSync(fileOf(list), `\ufeff${text.replaceAll('\n', '\r\n')}`);
    expect(await stepsIn(list)).toEqual(['a', 'b']);
    writeFileSync(fileOf(list), text.replace('"b"', '"c"'));
    await expect(stepsIn(list)).rejects.toThrow(`line 2 of ${fileOf(list)} is damaged`);
  });

  it('refuses an effect while its folder cannot be written, and goes on afterwards', async () => {
    const list = await newList();
    rmSync(list.folder, { recursive: true });
    writeFileSync(list.folder, '');
    await expect(list.add(effect('a'))).rejects.toMatchObject({ code: 'unavailable' });
    rmSync(list.folder);
    await list.add(effect('b'));
    expect(await stepsIn(list)).toEqual(['b']);
  });

  it('is copied to another folder, and to itself without harm', async () => {
    const [list, other] = [await newList(), await newList()];
    for (const step of ['a', 'b']) {
      await list.add(effect(step));
      for (const target of [other, list]) await list.copyTo(target);
    }
    expect([await stepsIn(list), await stepsIn(other)]).toEqual(Array(2).fill(['a', 'b']));
  });
});
