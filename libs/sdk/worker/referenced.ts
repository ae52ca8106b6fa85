import { isDefinition, type Definition } from '../definitions.js';

/** The definitions, and all that they refer to. Those come first, so that a version which is listed stays current. */
export function withReferenced(definitions: readonly Definition[]): Definition[] {
  const all = new Set(definitions);
  for (const each of all)
    for (const referenced of referencesOf(each)) if (isDefinition(referenced)) all.add(referenced);
  return [...[...all].filter((each) => !definitions.includes(each)), ...definitions];
}

function referencesOf(definition: Definition): readonly unknown[] {
  if (definition.kind === 'tool') return [definition.compensation];
  return ['tools', 'handoffs', 'delegates'].flatMap((key): unknown => Reflect.get(definition, key) ?? []);
}

/** One that fails does not keep the others open. */
export async function closeTools(definitions: readonly Definition[]): Promise<void> {
  await Promise.allSettled(definitions.map(async (each) => each.kind === 'tool' && (await each.close?.())));
}
