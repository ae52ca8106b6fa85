// A code block that follows `<!-- examples/FILE -->` shows that file, and with `#NAME` the region of that name.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from './pages.js';

const SOURCE = /^<!-- examples\/([^\s#]+)(?:#(\S+))? -->$/;
const MARK = /^\s*(?:\/\/ #|# )(?:region (\S+)|endregion)$/;

/** Each code block of a page. One that names no file has no `example`. */
export function blocksOf({ nodes }) {
  return nodes.flatMap(({ type, lang, value, position }, index) => {
    if (type !== 'code') return [];
    const before = nodes[index - 1];
    const [, example, region] = (before.type === 'html' && SOURCE.exec(before.value.trim())) || [];
    return { language: lang, code: value, start: position.start, end: position.end, example, region };
  });
}

/** Regions may nest. Those with the same name are joined, with an empty line between them. */
export function excerpt(text, region) {
  const open = [];
  const parts = region ? [] : [[]];
  for (const line of text.trimEnd().split(/\r?\n/)) {
    const [mark, name] = MARK.exec(line) ?? [];
    if (name) open.push(name);
    else if (mark) open.pop();
    else if (!region || open.includes(region)) parts.at(-1).push(line);
    if (name && name === region) parts.push([]);
  }
  if (open.length > 0) throw new Error(`the region ${open.at(-1)} has no end`);
  if (parts.length === 0) throw new Error(`there is no region ${region}`);
  return parts.map(dedent).join('\n\n');
}

function dedent(lines) {
  const margin = Math.min(...lines.filter((line) => line.trim()).map((line) => line.search(/\S/)));
  const text = lines.map((line) => line.slice(margin)).join('\n');
  return text.replace(/^\n+/, '').trimEnd();
}

/** The page's text, with each snippet as its file has it. */
export function refreshed(page) {
  const lines = page.text.split('\n');
  for (const { example, region, start, end } of blocksOf(page).reverse()) {
    if (!example) continue;
    try {
      const code = excerpt(readFileSync(join(ROOT, 'examples', example), 'utf8'), region).split('\n');
      const indented = code.map((line) => line && ' '.repeat(start.column - 1) + line);
      lines.splice(start.line, end.line - start.line - 1, ...indented);
    } catch (cause) {
      throw new Error(`${page.path}:${start.line} shows examples/${example}, but ${cause.message}`, { cause });
    }
  }
  return lines.join('\n');
}
