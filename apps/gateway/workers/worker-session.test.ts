import { promisify } from 'node:util';
import { Server, ServerCredentials } from '@grpc/grpc-js';
import { expect, it } from 'vitest';
import { WorkRequest, WorkResponse } from '#lib/contracts/generated/premise/v1/worker_service.js';
import { encodeToBuffer } from '#lib/contracts/grpc.js';
import { recordingLogger } from '#lib/log/testing/recording-logger.js';
import { PremiseError } from '#lib/platform/errors.js';
import { RawWorker } from '#test/support/raw-worker.js';
import { toGrpcError } from '../grpc-errors.js';
import { LaneCount } from './lane-count.js';
import { WorkerSession } from './worker-session.js';

it('sends its status after a message that came up in the same turn', async ({ onTestFinished }) => {
  let session!: WorkerSession;
  let hint!: (holder: string) => void;
  const logger = recordingLogger();
  const parts: any = {
    ...{ logger, laneCount: new LaneCount() },
    queue: { consume: () => ({ stop() {} }), hearHints: (_id: string, hear: typeof hint) => ((hint = hear), () => {}) },
    registry: { forget() {}, catalog: () => new Map(), offer() {} },
  };
  const server = new Server();
  onTestFinished(() => server.forceShutdown());
  const work = (stream: any) => {
    session = new WorkerSession(stream, { tenant: 't', confirm: () => Promise.resolve() } as any, parts);
    session.ended.catch((error) => stream.emit('error', toGrpcError(error, logger)));
  };
  const encode = (response: any) => encodeToBuffer(WorkResponse, response);
  server.register('/premise.v1.WorkerService/Work', work, encode, WorkRequest.decode, 'bidi');
  const port = await promisify(server.bindAsync.bind(server))('127.0.0.1:0', ServerCredentials.createInsecure());
  const worker = await RawWorker.open({ server: `127.0.0.1:${port}` }, ['job']);
  onTestFinished(() => worker.close());

  hint('t:raw.1');
  session.end(new PremiseError('unavailable', 'NATS is away'));
  expect((await worker.stream.ended).message).toBe('NATS is away');
});
