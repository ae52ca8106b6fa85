import { Controller, Inject } from '@nestjs/common';
import { GrpcStreamCall, Payload } from '@nestjs/microservices';
import { From, type Caller } from '../access/caller.js';
import { WorkerSessions } from './worker-sessions.js';
import type { WorkStream } from './worker-session.js';

@Controller()
export class WorkerController {
  constructor(@Inject(WorkerSessions) private readonly sessions: WorkerSessions) {}

  @GrpcStreamCall('WorkerService')
  work(@Payload() stream: WorkStream, @From() caller: Caller): Promise<void> {
    return this.sessions.serve(stream, caller);
  }
}
