import { encode } from '#lib/contracts/codec.js';
import type { ForkSeed } from '#lib/contracts/generated/premise/v1/manager.js';
import { ForkRunRequest, SubmitRunRequest } from '#lib/contracts/generated/premise/v1/run_service.js';
import { managerMethods } from '#lib/contracts/manager-methods.js';
import type { Address } from '#lib/log/decider.js';
import { forkSeed } from '#lib/runs/fork.js';
import { runNotFound, type RunModel } from '#lib/runs/run-decider.js';
import { RunView } from '#lib/runs/run-view.js';
import type { Aggregates } from '#lib/log/kinds.js';
import type { Peers } from '#lib/log/peers.js';
import type { Catalogs } from './worker-desk.js';

/** What the owner of a run gives to a fork of it. */
export async function seedOf(partition: Aggregates<RunModel>, address: Address, stepId: string): Promise<ForkSeed> {
  const { seed, names, ids } = await partition.read(address, (state, reading) => {
    if (!state.started) throw runNotFound();
    const run = new RunView(state, reading);
    return { seed: forkSeed(run, stepId), names: run.fileNames(), ids: state.started.fileContents };
  });
  if (ids.length === 0) return seed;
  // An ended run does not keep its files in memory.
  const { content } = await partition.events(address, 0, ({ event }) => (event?.$case === 'runStarted' ? ids : []));
  const files = ids.map((id, index) => ({ name: names[index] ?? '', data: content.read(id) }));
  return { ...seed, run: SubmitRunRequest.create({ ...seed.run, files }) };
}

/** Starts the run at `address` as a fork of the one that the request names. */
export async function startFork(
  partition: Aggregates<RunModel>,
  { peers, catalogs }: { peers: Peers; catalogs: Catalogs },
  address: Address,
  fork: ForkRunRequest,
  traceparent: string,
): Promise<void> {
  const seed = await peers.call(managerMethods.forkSeed, { tenant: address.tenant, id: fork.id }, fork);
  const { inputJson = '', plan = '' } = seed.run ?? {};
  const request = SubmitRunRequest.create({
    ...seed.run,
    inputJson: fork.inputJson || inputJson,
    plan: fork.plan || plan,
    traceparent,
  });
  catalogs.forget();
  const offered = await catalogs.catalog(address.tenant);
  const pinned = (seed.contracts?.contracts ?? []).map((contract) => [contract.name, contract] as const);
  const catalog = new Map(fork.latestVersions ? [...pinned, ...offered] : [...offered, ...pinned]);
  const latest = fork.latestVersions && seed.planner && offered.get(seed.planner.name);
  const planner = latest ? { ...seed.planner, ...latest, metered: false } : seed.planner;
  const heritage = fork.plan && seed.heritage ? { ...seed.heritage, citations: [] } : seed.heritage;
  const command = {
    kind: 'submit',
    request,
    catalog,
    fork: { from: fork.id, heritage, planner },
  } as const;
  await partition.execute(address, command, { id: 'submit', request: encode(ForkRunRequest, fork) });
}
