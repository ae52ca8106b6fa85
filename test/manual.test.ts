// The manual against the source. manual-examples.test.ts and manual.python.ts run its snippets.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { ReasonKind } from '#lib/contracts/generated/premise/v1/run.js';
import { parsePage, readPages, ROOT } from '../scripts/manual/pages.js';
import { blocksOf, excerpt, refreshed } from '../scripts/manual/snippets.js';
import { codeCases } from './manual/code-cases.js';
import { frameworkCases } from './manual/framework-cases.js';
import { brokenLinks, linksOf, sectionsOf, type Page } from './manual/links.js';
import { planCases } from './manual/plan-cases.js';
import { pythonCases } from './manual/python-cases.js';
import { serverCases } from './manual/server-cases.js';

/** Commands, most of which need an id or a host of the reader's; and output and diagrams. */
const LANGUAGES_APART = ['sh', 'text'];
const BLOCKS_APART = [
  { path: 'docs/cli.md', holds: '"plans"', because: 'it is output, cut short' },
  { path: 'docs/deploy.md', holds: 'workerPools:', because: 'it is values for Helm, which Premise does not run' },
  { path: 'docs/people.md', holds: 'approval.waiting', because: 'it is what Premise sends, without its ids' },
  { path: 'docs/mcp.md', holds: 'mcpServers', because: "it is an editor's setting" },
  { path: 'docs/mcp.md', holds: 'agents_run', because: 'it is a part of a message that an editor sends' },
  { path: 'docs/pddl.md', holds: '(robot-in store)', because: "it is the output of a tool of the reader's" },
  { path: 'docs/tools.md', holds: 'tickets.example', because: "it names the reader's own servers" },
];

const pages: Page[] = await readPages();
const page = (path: string) => pages.find((each) => each.path === path)!;
const blocks = pages.flatMap((each) => blocksOf(each).map((block: object) => ({ ...block, path: each.path })));
const read = (path: string) => readFileSync(join(ROOT, path), 'utf8');
const matches = (text: string, pattern: RegExp) => [...text.matchAll(pattern)].map((match) => match.at(-1)!);

describe('snippets', () => {
  it.each(pages)('of $path are as their files have them, or else run `npm run snippets`', (each) => {
    expect(each.text).toBe(refreshed(each));
  });

  it('each name a file, or are known to stay apart', () => {
    const others = blocks
      .filter(({ example, language }) => !example && !LANGUAGES_APART.includes(language))
      .map(
        ({ path, code, start }) =>
          BLOCKS_APART.find((apart) => apart.path === path && code.includes(apart.holds)) ?? `${path}:${start.line}`,
      );
    expect(new Set(others)).toEqual(new Set(BLOCKS_APART));
    expect(others).toHaveLength(BLOCKS_APART.length);
  });

  it('each have a case that runs their file', () => {
    const cases = { ...planCases, ...codeCases, ...serverCases, ...pythonCases, ...frameworkCases };
    expect(blocks.map(({ example }) => example).filter((example) => example && !(example in cases))).toEqual([]);
  });

  it.each(['first-agent/agent.ts', 'first-agent/agent.py', 'python/first_agent.py'])('%s fits 30 lines', (name) => {
    expect(read(`examples/${name}`).trimEnd().split('\n').length).toBeLessThanOrEqual(30);
  });

  it('are cut from regions, which may nest and repeat', () => {
    const text =
      '// #region a\none\n// #endregion\ntwo\n  # region a\n  # region b\n  three\n  # endregion\n    four\n  # endregion\n';
    for (const saved of [text, text.replaceAll('\n', '\r\n')]) {
      expect(excerpt(saved, 'a')).toBe('one\n\nthree\n  four');
      expect(excerpt(saved, 'b')).toBe('three');
      expect(excerpt(saved, undefined)).toBe('one\ntwo\n  three\n    four');
    }
    expect(() => excerpt(text, 'c')).toThrow('there is no region c');
    expect(() => excerpt('# region a\none', 'a')).toThrow('the region a has no end');
  });

  it('are replaced when they differ, and refused when their file is gone', async () => {
    const showing = (name: string, code: string) => `<!-- examples/${name} -->\n\n\`\`\`yaml\n${code}\`\`\`\n`;
    const name = 'triggers/nightly.yaml';
    expect(refreshed(await parsePage('a.md', showing(name, 'old\n')))).toBe(showing(name, read(`examples/${name}`)));
    const lost = await parsePage('a.md', showing('gone.yaml', ''));
    expect(() => refreshed(lost)).toThrow('a.md:3 shows examples/gone.yaml');
  });
});

describe('links', () => {
  it('all lead to a file, and to a heading if they name one', () => {
    expect(brokenLinks(pages)).toEqual([]);
  });

  it('are found out when they do not', async () => {
    const text = '# `A` b?\n\n[1](#a-b) [2](#c) ![3](gone.png) [4](LICENSE)\n\n| x |\n| - |\n| [5](a.md#d) |\n';
    expect(brokenLinks([await parsePage('a.md', text)])).toEqual(['a.md:3 #c', 'a.md:3 gone.png', 'a.md:7 a.md#d']);
  });

  it('lead from the contents to every page', () => {
    const listed = ['docs/README.md', ...linksOf(page('docs/README.md')).map(({ path }) => path)];
    expect(pages.map(({ path }) => path).filter((path) => /^docs\//.test(path) && !listed.includes(path))).toEqual([]);
  });
});

describe('settings', () => {
  /** The names of JetStream's streams, and a cause. */
  const NO_SETTING = /^PREMISE_(LOG_|WORK|OBJECTS|PARCELS|WITHDRAWN)$/;
  const VARIABLE = /\bPREMISE_[A-Z0-9_]+/g;

  function variablesIn(...folders: string[]): string[] {
    const paths = folders
      .flatMap((folder) => readdirSync(join(ROOT, folder), { recursive: true }).map((name) => `${folder}/${name}`))
      .filter((path) => /\.(ts|js|py)$/.test(path) && !/\.test\.ts$|\/(testing|generated|node_modules)\//.test(path));
    const names = paths.flatMap((path) => matches(read(path), VARIABLE));
    return [...new Set(names)].filter((name) => !NO_SETTING.test(name));
  }

  function undescribed(variables: string[], described: string): string[] {
    const names = matches(described, VARIABLE);
    // One that ends in _ is a prefix, which the source completes.
    return variables.filter(
      (name) => !names.some((each) => (name.endsWith('_') ? each.startsWith(name) : each === name)),
    );
  }

  const behind = (links: ReturnType<typeof linksOf>) =>
    links.map(({ path, anchor }) => (anchor ? sectionsOf(page(path)).get(anchor) : page(path)?.text)).join('\n');
  const product = variablesIn('apps', 'libs', 'sdk/python/src');

  it('are each described where docs/settings.md leads', () => {
    expect(product).toContain('PREMISE_MASTER_KEY');
    expect(undescribed(product, behind(linksOf(page('docs/settings.md'))))).toEqual([]);
  });

  it('of the tests and benchmarks are each in the manual', () => {
    const all = pages.map(({ text }) => text).join('\n');
    expect(undescribed(variablesIn('test/support', 'loadtest', 'scripts'), all)).toEqual([]);
  });

  it('that docs/settings.md names are in the source', () => {
    const named = matches(page('docs/settings.md').text, /`(PREMISE_[A-Z0-9_]+)`/g);
    expect(named.filter((name) => !product.includes(name))).toEqual([]);
  });
});

describe('docs/errors.md', () => {
  /** The words in the first cells of a section's tables. */
  function listedUnder(anchor: string): string[] {
    const cells = matches(sectionsOf(page('docs/errors.md')).get(anchor)!, /^\| (`[^|]*)/gm);
    return cells.flatMap((cell) => matches(cell, /`(\w+)`/g)).sort();
  }

  it('has every code of a PremiseError, and no other', () => {
    expect(listedUnder('a-call-fails')).toEqual(
      matches(read('libs/platform/errors.ts'), /^ {2}(\w+): '\w+',$/gm).sort(),
    );
  });

  it('has every cause, and no other', () => {
    const kinds = Object.keys(ReasonKind).filter((kind) => /^(?!UNSPECIFIED|UNRECOGNIZED)[A-Z]/.test(kind));
    expect(listedUnder('a-run-ends-badly-or-waits')).toEqual(kinds.map((kind) => kind.toLowerCase()).sort());
  });

  it.each(['libs/sdk/definitions.ts', 'sdk/python/src/premise/errors.py'])(
    'has every code of a WorkError in %s',
    (path) => {
      const [union] = matches(read(path), /(?:readonly code:|WorkErrorCode =)([^;\]]*)/g);
      expect(listedUnder('an-agents-call-is-refused')).toEqual(matches(union!, /['"](\w+)['"]/g).sort());
    },
  );
});
