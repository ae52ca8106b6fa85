// The checks of deploy/, which need the programs that docs/deploy.md lists.
import base from './vitest.config.js';

export default { ...base, test: { ...base.test, include: ['test/deploy/*.check.ts'], maxWorkers: 1, bail: 1 } };
