// Overload, and moves between data folders. `npm run test:operations` runs them.
import { afterAll, beforeAll, describe } from 'vitest';
import { overload } from './operations/overload.js';
import { dataFolders } from './operations/restores.js';
import { Stage } from './operations/stage.js';

const stage = new Stage();
beforeAll(() => stage.start());
afterAll(() => stage.stop());

describe('data folders', () => dataFolders(stage));
describe('overload', () => overload(stage));
