// The tests that start an installation or several for each case, which `npm test` does without.
import base from './vitest.config.js';

export default { ...base, test: { ...base.test, include: ['test/operations.slow.ts'], testTimeout: 900_000 } };
