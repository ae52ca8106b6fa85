import { setImmediate } from 'node:timers/promises';
import { encode } from '#lib/contracts/codec.js';
import { Contract, ContractKind } from '#lib/contracts/generated/premise/v1/worker.js';
import type { WorkerHello } from '#lib/contracts/generated/premise/v1/worker_service.js';
import { compileSchema } from '#lib/contracts/json-schema.js';
import { checkSize, limits, NAME_PATTERN, VERSION_PATTERN } from '#lib/contracts/limits.js';
import type { ContractRegistry } from '#lib/log/contract-registry.js';
import { messageOf, PremiseError } from '#lib/platform/errors.js';

const WORKER_ID = /^[\w-]{1,64}$/;
const KINDS = [ContractKind.TOOL, ContractKind.SPECIALIST, ContractKind.PLANNER];

/** Checks what a worker says of itself, and puts its contracts on record for its tenant, unless `admit` throws. */
export async function registerWorker(
  registry: ContractRegistry,
  tenant: string,
  { workerId, contracts, resumed }: WorkerHello,
  admit: () => void,
): Promise<void> {
  if (!WORKER_ID.test(workerId)) throw invalid("a worker's id is 1 to 64 letters, digits, dashes and underscores");
  if (contracts.length === 0) throw invalid('the worker serves nothing');
  if (contracts.length > limits.tenantContracts) throw tooMany();
  const seen = new Set<string>();
  for (const contract of contracts) {
    checkContract(contract);
    const { name, version } = contract;
    if (seen.has(`${name} ${version}`)) throw invalid(`"${name}" is defined twice with version ${version}`);
    seen.add(`${name} ${version}`);
  }
  admit();

  registry.forget();
  const own = [...(await registry.catalog(tenant)).values()].filter(({ shared }) => !shared);
  const known = new Set(own.map(({ name }) => name));
  const current = [...new Map(contracts.map((contract) => [contract.name, contract])).values()];
  const added = current.filter(({ name }) => !known.has(name));
  if (known.size + added.length > limits.tenantContracts) throw tooMany();
  const offered = resumed ? added : current;
  for (const contract of offered) {
    checkSchemas(contract);
    // A thousand large schemas in one turn would hold up every tenant's heartbeats.
    await setImmediate();
  }
  if (offered.length > 0) await registry.offer(tenant, offered);
}

function checkContract(contract: Contract): void {
  const { name, version, kind, shared } = contract;
  if (!NAME_PATTERN.test(name)) {
    throw invalid('a name starts with a letter and has at most 64 letters, digits, dots, dashes and underscores');
  }
  if (!VERSION_PATTERN.test(version)) {
    throw invalid(`the version of "${name}" must be 1 to 32 letters, digits, dots, dashes, pluses and underscores`);
  }
  if (!KINDS.includes(kind)) throw invalid(`"${name}" is neither a tool, a specialist nor a planner`);
  if (shared) throw new PremiseError('forbidden', `"${name}" cannot be shared: a worker serves its own tenant alone`);
  checkSize(`the contract of "${name}"`, encode(Contract, contract).length, limits.contractBytes);
}

function checkSchemas({ name, inputSchema, outputSchema }: Contract): void {
  for (const [which, schema] of Object.entries({ input: inputSchema, output: outputSchema })) {
    try {
      compileSchema(schema);
    } catch (cause) {
      throw invalid(`the ${which} schema of "${name}": ${messageOf(cause)}`);
    }
  }
}

function invalid(message: string): PremiseError {
  return new PremiseError('input_invalid', message);
}

function tooMany(): PremiseError {
  return new PremiseError(
    'limit_exceeded',
    `a tenant may have at most ${limits.tenantContracts} tools and agents: \`premise agents remove\` drops one`,
  );
}
