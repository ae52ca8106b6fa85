// Backups, the archive, stuck work and overload, on real NATS and Postgres. Most of their time is spent waiting.
import { afterAll, beforeAll, describe } from 'vitest';
import { overload } from './operations/overload.js';
import { dataFolders, restores } from './operations/restores.js';
import { Stage } from './operations/stage.js';
import { upkeep } from './operations/upkeep.js';

const stage = new Stage();
beforeAll(() => stage.start());
afterAll(() => stage.stop());

describe('a restore', () => restores(stage));
describe('data folders', () => dataFolders(stage));
describe('upkeep', () => upkeep(stage));
describe('overload', () => overload(stage));
