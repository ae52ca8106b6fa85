// What a Zod schema adds to its JSON Schema, which only the worker can do: defaults, refinements and transforms.
import type { Json } from '#lib/contracts/json.js';
import { isStandardSchema, parseWith } from '#lib/contracts/standard-schema.js';
import { WorkError, type Definition, type Specialist, type Tool } from '../definitions.js';

/** The key under which an effect's outcome is recorded if its schema refuses the output. */
const INVALID = '$invalid';

/** What the definition's function is given. */
export async function parsedInput({ name, input: schema }: Definition, input: Json): Promise<unknown> {
  const parsed = await parseWith(schema, input);
  if (parsed.problem === undefined) return parsed.value;
  throw new WorkError(`the input does not suit ${name}: ${parsed.problem}`, { retry: false, happened: false });
}

/** What is sent on. An effect has happened whatever it returned, so its failure is recorded, for `checkRecorded`. */
export async function parsedOutput(definition: Tool | Specialist, returned: unknown): Promise<unknown> {
  const parsed = await parseWith(definition.output, returned);
  if (parsed.problem === undefined) return parsed.value;
  if (definition.kind === 'tool' && definition.effect) return { [INVALID]: parsed.problem, returned };
  throw invalidOutput(definition.name, parsed.problem);
}

/** Throws for the record of an output that was refused, whether it was made now or by an earlier attempt. */
export function checkRecorded({ name, output: schema }: Tool, output: Json): void {
  const problem: unknown = isStandardSchema(schema) && Reflect.get(Object(output) as object, INVALID);
  if (typeof problem === 'string') throw invalidOutput(name, problem, false);
}

export function invalidOutput(name: string, problem: string, retry: boolean = true): WorkError {
  return new WorkError(`the output of ${name} does not meet its schema: ${problem}`, { code: 'output_invalid', retry });
}
