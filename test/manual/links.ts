import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { ROOT } from '../../scripts/manual/pages.js';

export interface Page {
  path: string;
  text: string;
  nodes: any[];
}

const textOf = (node: any): string => node.children?.map(textOf).join('') ?? node.value ?? '';

/** The text under each heading, down to the next of its rank, by the anchor that GitHub gives it. */
export function sectionsOf({ nodes, text }: Page): Map<string, string> {
  const headings = nodes.filter(({ type }) => type === 'heading');
  const sections = new Map<string, string>();
  for (const [index, heading] of headings.entries()) {
    const slug = textOf(heading)
      .toLowerCase()
      .replace(/[^\p{L}\p{N}_ -]/gu, '')
      .replaceAll(' ', '-');
    let anchor = slug;
    for (let repeat = 1; sections.has(anchor); repeat++) anchor = `${slug}-${repeat}`;
    const next = headings.slice(index + 1).find(({ depth }) => depth <= heading.depth);
    sections.set(anchor, text.slice(heading.position.start.offset, next?.position.start.offset));
  }
  return sections;
}

/** Its links and images within the project, with each `path` from the root. */
export function linksOf(page: Page) {
  return page.nodes
    .filter(({ url }) => url !== undefined && !/^[a-z]+:/.test(url))
    .map(({ url, position }) => {
      const [file, anchor] = decodeURI(url).split('#');
      const path = file ? join(dirname(page.path), file) : page.path;
      return { path, anchor, written: `${page.path}:${position.start.line} ${url}` };
    });
}

export function brokenLinks(pages: Page[]): string[] {
  const sections = new Map(pages.map((page) => [page.path, sectionsOf(page)]));
  return pages
    .flatMap(linksOf)
    .filter(({ path, anchor }) => (anchor ? !sections.get(path)?.has(anchor) : !existsSync(join(ROOT, path))))
    .map(({ written }) => written);
}
