import { beforeAll, describe } from 'vitest';
import { codeCases } from './manual/code-cases.js';
import { runEach } from './manual/example.js';
import { planCases } from './manual/plan-cases.js';
import { serverCases, startServer } from './manual/server-cases.js';

describe('plans', () => runEach(planCases));

describe('code', () => runEach(codeCases));

describe('with a server', () => {
  beforeAll(startServer);
  runEach(serverCases);
});
