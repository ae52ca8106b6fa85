import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { expect, it } from 'vitest';

const HOOKS = `import { writeSync } from 'node:fs';
export function load(url, context, next) {
  writeSync(1, url + '\\n');
  return next(url, context);
}`;
const SERVER = /\/node_modules\/(nats|pg|typeorm|@nestjs|@electric-sql)\/|\/dist\/(apps|libs\/(log|runs))\//;

/** Every file that Node loads for an import of the built package, through `import` or `require`. */
async function filesOf(specifier: string): Promise<string[]> {
  const program = `import { createRequire, register } from 'node:module';
    register(${JSON.stringify(`data:text/javascript,${encodeURIComponent(HOOKS)}`)});
    await import(${JSON.stringify(specifier)});
    console.log(Object.keys(createRequire(process.cwd() + '/').cache).join('\\n'));`;
  return (await promisify(execFile)(process.execPath, ['--input-type=module', '--eval', program])).stdout.split('\n');
}

it.each(['premise', 'premise/agents'])('loads no server, store or framework for %s', async (specifier) => {
  const files = await filesOf(specifier);
  expect(files.filter((file) => file.endsWith('/libs/sdk/client/client.js'))).toHaveLength(1);
  expect(files.filter((file) => SERVER.test(file))).toEqual([]);
});

it('would notice one', async () => {
  expect((await filesOf('#lib/log/jetstream/connection.js')).some((file) => file.includes('/node_modules/nats/'))).toBe(
    true,
  );
});
