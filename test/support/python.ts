import { fileURLToPath } from 'node:url';

/** The interpreter of the environment that `npm run test:python` makes. */
export const PYTHON =
  process.env.PREMISE_TEST_PYTHON ?? fileURLToPath(new URL('../../.venv/bin/python', import.meta.url));
