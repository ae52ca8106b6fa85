// Backups, the archive, retention and stuck work, on real NATS and Postgres.
import { afterAll, beforeAll, describe } from 'vitest';
import { restores } from './operations/restores.js';
import { Stage } from './operations/stage.js';
import { upkeep } from './operations/upkeep.js';

const stage = new Stage();
beforeAll(() => stage.start());
afterAll(() => stage.stop());

describe('a restore', () => restores(stage));
describe('upkeep', () => upkeep(stage));
