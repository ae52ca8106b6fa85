import { Gauge } from 'prom-client';
import { PremiseError } from '#lib/platform/errors.js';
import type { Caller } from '../access/caller.js';
import type { Quotas } from '../access/quotas.js';
import { WorkerSession, type SessionParts, type WorkStream } from './worker-session.js';

const connected = new Gauge({ name: 'premise_gateway_workers', help: 'Workers that have a stream to this gateway.' });

/** The workers that reach the installation through this gateway. */
export class WorkerSessions {
  private readonly open = new Set<WorkerSession>();
  private closed = false;

  constructor(
    private readonly parts: SessionParts,
    private readonly quotas: Quotas,
  ) {}

  /** Settles when the stream has ended, with the reason if the gateway ended it. */
  async serve(stream: WorkStream, caller: Caller): Promise<void> {
    if (this.closed) throw stopping();
    const release = this.quotas.admitStream(caller.tenant);
    const session = new WorkerSession(stream, caller, this.parts);
    this.open.add(session);
    connected.inc();
    try {
      await session.ended;
    } finally {
      this.open.delete(session);
      connected.dec();
      release();
    }
  }

  /** Sends every worker to another gateway. Their attempts go on. */
  close(): void {
    this.closed = true;
    for (const session of this.open) session.end(stopping());
  }
}

function stopping(): PremiseError {
  return new PremiseError('unavailable', 'the gateway is stopping');
}
