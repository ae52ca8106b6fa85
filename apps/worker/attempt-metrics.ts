import { Counter, Gauge } from 'prom-client';
import type { Served } from '#lib/sdk/worker/catalog.js';
import type { Outcome } from '#lib/sdk/worker/worker.js';

const attempts = new Counter({
  name: 'premise_worker_attempts_total',
  help: 'Offers that this worker took, by what became of them.',
  labelNames: ['name', 'outcome'] as const,
});
const busySlots = new Gauge({ name: 'premise_worker_busy_slots', help: 'Offers that this worker is working on.' });

export async function measured(served: Served, work: () => Promise<Outcome>): Promise<Outcome> {
  busySlots.inc();
  const outcome = await work();
  busySlots.dec();
  attempts.inc({ name: served.contract.name, outcome });
  return outcome;
}
