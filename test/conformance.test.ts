import { TYPESCRIPT } from './conformance/runner.js';
import { conform } from './conformance/suite.js';

conform({ TypeScript: TYPESCRIPT });
