// Commands for the user to paste. Each carries the options that lead to the same server and the same tools.
import type { Ask } from '#lib/sdk/run.js';
import type { CommonOptions, LoadOptions } from './options.js';

type Given = CommonOptions & LoadOptions;

export function waitHint(id: string, { server, data, load, allowHost }: Given): string {
  return commandLine(['runs', 'wait', id], { server, data, load, 'allow-host': allowHost });
}

export function settleHint(id: string, stepId: string, { server, data }: Given): string {
  return `${commandLine(['runs', 'settle', id, stepId], { server, data })} --happened true|false`;
}

export function heldHint(id: string, stepId: string, effect: number, { server, data }: Given): string {
  return commandLine(['runs', 'settle', id, stepId], { server, data, effect: String(effect), happened: 'true' });
}

export function releaseHint(id: string, { server, data }: Given): string {
  return commandLine(['admin', 'release', id], { server, data });
}

export function askHint({ id, kind }: Ask, { server, data }: Given): string {
  if (kind === 'approval') return commandLine(['approvals', 'approve', id], { server, data });
  return `${commandLine(['questions', 'answer', id], { server, data })} --value JSON`;
}

export function devHint({ data, load, allowHost }: Given): string {
  return commandLine(['dev'], { data, load, 'allow-host': allowHost });
}

function commandLine(words: string[], options: Record<string, string | string[] | undefined>): string {
  const flags = Object.entries(options).flatMap(([name, given]) =>
    [given || []].flat().flatMap((value) => [`--${name}`, value]),
  );
  return ['premise', ...words, ...flags].map(shellQuoted).join(' ');
}

export function shellQuoted(word: string): string {
  return /^[\w@%+:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;
}
