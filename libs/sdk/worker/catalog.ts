import { budgetOf, usageOf } from '#lib/contracts/amounts.js';
import { Contract, ContractKind } from '#lib/contracts/generated/premise/v1/worker.js';
import { compileSchema, type Validator } from '#lib/contracts/json-schema.js';
import { jsonBytes } from '#lib/contracts/json.js';
import type { JsonSchema } from '#lib/contracts/plan-file.js';
import { jsonSchemaOf } from '#lib/contracts/standard-schema.js';
import { messageOf, PremiseError } from '#lib/platform/errors.js';
import type { Definition } from '../definitions.js';
import { nameOf } from './agent-requests.js';

const KINDS = { tool: ContractKind.TOOL, specialist: ContractKind.SPECIALIST, planner: ContractKind.PLANNER };

/** A definition, with the contract that it is offered under. */
export interface Served<D extends Definition = Definition> {
  readonly definition: D;
  readonly contract: Contract;
  readonly checkInput: Validator;
  readonly checkOutput: Validator;
}

/** What one worker serves. It may hold several versions of a name, of which the last is the current one. */
export class WorkerCatalog {
  readonly all: readonly Served[];
  private readonly latest = new Map<string, Served>();

  constructor(definitions: Iterable<Definition>, shared: boolean) {
    this.all = [...new Set(definitions)].map((definition) => prepare(definition, shared));
    const seen = new Set<string>();
    for (const served of this.all) {
      const { name, version } = served.contract;
      if (seen.has(`${name} ${version}`)) {
        throw new PremiseError('config_invalid', `"${name}" is defined twice with version ${version}`);
      }
      seen.add(`${name} ${version}`);
      this.latest.set(name, served);
    }
  }

  /** What new plans are to get. */
  get currentContracts(): Contract[] {
    return [...this.latest.values()].map(({ contract }) => contract);
  }

  /** By name, the current version; by definition, that very one. */
  find(wanted: string | Definition): Served | undefined {
    if (typeof wanted === 'string') return this.latest.get(wanted);
    return this.all.find(({ definition }) => definition === wanted) ?? this.latest.get(wanted.name);
  }
}

function prepare(definition: Definition, shared: boolean): Served {
  const { kind, name, version = '1', description = '' } = definition;
  const inputSchema = schemaBytes(jsonSchemaOf(definition.input, 'input'));
  const outputSchema = schemaBytes(kind === 'planner' ? undefined : jsonSchemaOf(definition.output, 'output'));
  const effect = kind === 'tool' && definition.effect === true;
  const idempotent = kind === 'tool' && definition.idempotent === true;
  const compile = (which: string, schema: Uint8Array): Validator => {
    try {
      return compileSchema(schema);
    } catch (cause) {
      throw new PremiseError('config_invalid', `the ${which} schema of "${name}": ${messageOf(cause)}`, { cause });
    }
  };
  return {
    definition,
    contract: Contract.create({
      ...{ name, version, kind: KINDS[kind], description, inputSchema, outputSchema, effect, idempotent, shared },
      ...termsOf(definition),
    }),
    checkInput: compile('input', inputSchema),
    checkOutput: compile('output', outputSchema),
  };
}

function termsOf(definition: Definition): Partial<Contract> {
  if (definition.kind === 'planner') return { budget: definition.budget && budgetOf(definition.budget) };
  if (definition.kind === 'specialist') {
    const { tools, handoffs, delegates, budget } = definition;
    return {
      ...{ tools: tools?.map(nameOf), handoffs: handoffs?.map(nameOf), delegates: delegates?.map(nameOf) },
      budget: budget && budgetOf(budget),
    };
  }
  const { cost, key, resource, approval, compensation, finalAfterMs } = definition;
  return {
    ...{ key, resource, cost: cost && usageOf(cost), approval: approval ? String(approval) : '' },
    compensation: compensation && nameOf(compensation),
    reconciler: definition.reconcile && { finalAfterMs },
  };
}

function schemaBytes(schema: JsonSchema | undefined): Uint8Array {
  return schema ? jsonBytes(schema) : new Uint8Array();
}
