import { afterAll, afterEach, beforeAll, describe } from 'vitest';
import { beliefTests } from './console/beliefs.js';
import { inboxTests } from './console/inbox.js';
import { markupTests } from './console/markup.js';
import { memoryTests } from './console/memory.js';
import { runTests } from './console/runs.js';
import { scaleTests } from './console/scale.js';
import { emptyTests, shellTests } from './console/shell.js';
import { signInTests } from './console/sign-in.js';
import { Stage } from './console/stage.js';
import { tourTests } from './console/tour.js';

const stage = new Stage();
beforeAll(() => stage.start());
afterEach(() => stage.closePages());
afterAll(() => stage.stop());

describe('a new installation', () => emptyTests(stage));
describe('a tour', () => tourTests(stage));
describe('runs', () => runTests(stage));
describe('the inbox', () => inboxTests(stage));
describe('beliefs', () => beliefTests(stage));
describe('memory and why', () => memoryTests(stage));
describe('markup', () => markupTests(stage));
describe('the shell', () => shellTests(stage));
describe('with authentication', () => signInTests(stage));
describe('at scale', () => scaleTests(stage));
