// `npm run snippets`: copies the examples into the pages that show them.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { readPages, ROOT } from './pages.js';
import { refreshed } from './snippets.js';

for (const page of await readPages()) {
  const text = refreshed(page);
  if (text === page.text) continue;
  writeFileSync(join(ROOT, page.path), text);
  console.log(`Refreshed ${page.path}`);
}
