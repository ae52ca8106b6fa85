import { PYTHON_RUNNER } from './conformance/runner.js';
import { conform } from './conformance/suite.js';
import { PYTHON } from './support/python.js';

conform({ 'Python, sync': [PYTHON, PYTHON_RUNNER, 'sync'], 'Python, async': [PYTHON, PYTHON_RUNNER, 'async'] });
