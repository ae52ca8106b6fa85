import { beforeAll } from 'vitest';
import { dev } from './manual/dev.js';
import { runEach } from './manual/example.js';
import { frameworkCases } from './manual/framework-cases.js';
import { pythonCases } from './manual/python-cases.js';

beforeAll(() => dev.start([]));
runEach({ ...pythonCases, ...frameworkCases });
