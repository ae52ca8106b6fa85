// The project's Markdown, parsed.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { parsers } from 'prettier/plugins/markdown';

export const ROOT = fileURLToPath(new URL('../..', import.meta.url));

/** `path` is from the root. `nodes` are all of its syntax tree, in the order of the text. */
export async function parsePage(path, text) {
  const within = (node) => [node, ...(node.children ?? []).flatMap(within)];
  return { path, text, nodes: within(await parsers.markdown.parse(text, {})) };
}

export function readPages() {
  const under = (folder) => readdirSync(join(ROOT, folder), { recursive: true }).map((name) => join(folder, name));
  const paths = [
    ...['README.md', 'CONTRIBUTING.md', 'sdk/python/README.md'],
    ...under('docs').filter((path) => path.endsWith('.md')),
    ...[...under('examples'), ...under('test')].filter((path) => path.endsWith('/README.md')),
  ];
  return Promise.all(paths.map((path) => parsePage(path, readFileSync(join(ROOT, path), 'utf8'))));
}
