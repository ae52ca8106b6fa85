// Writes this release's store for the tests of all later ones.
import base from './vitest.config.js';

export default { ...base, test: { ...base.test, include: ['test/stores/write.ts'] } };
