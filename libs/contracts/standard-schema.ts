// Schemas of Zod and its like. Their JSON Schema goes into contracts, and the worker checks the rest.
import type { StandardJSONSchemaV1, StandardSchemaV1 } from '@standard-schema/spec';
import type { JsonSchema } from './plan-file.js';
import { truncate } from './text.js';
import { checkFit, zodOptions } from './zod-json-schema.js';

/** A schema of Zod 4.2 or later, or of another library with Standard Schema and Standard JSON Schema. */
export interface StandardSchema<Input = unknown, Output = Input> {
  readonly '~standard': StandardSchemaV1.Props<Input, Output> & StandardJSONSchemaV1.Props<Input, Output>;
}

export type Schema = JsonSchema | StandardSchema;

/** What a schema takes, before its defaults and transforms. JSON Schema has no type, and gives `Otherwise`. */
export type InputOf<S, Otherwise = unknown> = [S] extends [StandardSchemaV1]
  ? StandardSchemaV1.InferInput<S>
  : Otherwise;

/** What a schema gives, after its defaults and transforms. */
export type OutputOf<S, Otherwise = unknown> = [S] extends [StandardSchemaV1]
  ? StandardSchemaV1.InferOutput<S>
  : Otherwise;

export type Parsed = { readonly value: unknown; readonly problem?: undefined } | { readonly problem: string };

const SHOWN_ISSUES = 5;
const converted = { input: new WeakMap<object, JsonSchema>(), output: new WeakMap<object, JsonSchema>() };

/** Zod also marks the JSON Schema that it writes, in a property that is not listed. That stays JSON Schema. */
export function isStandardSchema(schema: unknown): schema is StandardSchema {
  if (schema === null || (typeof schema !== 'object' && typeof schema !== 'function')) return false;
  if (!('~standard' in schema)) return false;
  return Object.getPrototypeOf(schema) !== Object.prototype || Object.keys(schema).includes('~standard');
}

/** The JSON Schema of what a schema takes or gives. It throws if no JSON could be that. */
export function jsonSchemaOf(schema: Schema | undefined, side: 'input' | 'output'): JsonSchema | undefined {
  if (!isStandardSchema(schema)) return schema;
  const known = converted[side].get(schema);
  if (known) return known;
  const { vendor, jsonSchema } = schema['~standard'];
  if (!jsonSchema) {
    throw new Error(`this ${vendor} schema cannot give its JSON Schema; use "zod" 4.2 or later, or plain JSON Schema`);
  }
  const libraryOptions = vendor === 'zod' ? zodOptions(side) : undefined;
  const written = { ...jsonSchema[side]({ target: 'draft-2020-12', libraryOptions }) };
  checkFit(written);
  delete written.$schema;
  converted[side].set(schema, written);
  return written;
}

/** Applies a schema's defaults, refinements and transforms. JSON Schema has none. It never rejects. */
export async function parseWith(schema: Schema | undefined, value: unknown): Promise<Parsed> {
  if (!isStandardSchema(schema)) return { value };
  try {
    const result = await schema['~standard'].validate(value);
    if (!result.issues) return { value: result.value };
    return { problem: result.issues.slice(0, SHOWN_ISSUES).map(sentence).join('; ') };
  } catch (error) {
    return { problem: `its schema threw: ${error instanceof Error ? error.message : String(error)}` };
  }
}

function sentence({ path = [], message }: StandardSchemaV1.Issue): string {
  const where = path.map((part) => `/${String(typeof part === 'object' ? part.key : part)}`).join('');
  return truncate(where ? `${truncate(where, 200)}: ${message}` : message, 400);
}
