// Arrays as Postgres reads them. The driver's own conversion runs two patterns over every item, numbers included.

const SPECIAL = /["\\]/;

export function numberArray(items: readonly number[]): string {
  return `{${items.join()}}`;
}

export function textArray(items: readonly (string | undefined)[]): string {
  return `{${items.map(quoted).join()}}`;
}

function quoted(text: string | undefined): string {
  if (text === undefined) return 'NULL';
  return `"${SPECIAL.test(text) ? text.replace(/["\\]/g, '\\$&') : text}"`;
}
