import { defineConfig } from 'vitest/config';
import base from './vitest.config.js';

// The tests that need Python, which `npm run test:python` runs.
export default defineConfig({ ...base, test: { ...base.test, include: ['test/*.python.ts'], maxWorkers: 1 } });
