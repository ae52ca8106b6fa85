import type { DescEnum, DescMessage } from '@bufbuild/protobuf';
import { membersOf, type Shape } from './json-shape.js';
import { commentOf } from './proto-comments.js';
import { fitsQuery } from './read-query.js';
import type { Route } from './routes.js';
import { isAlwaysWritten } from './write-message.js';

/** A request may leave out any field, and an answer has most of them always, so each has schemas of its own. */
type Side = 'request' | 'answer';

const TEXT = { type: 'string' };
const FAILURE = {
  description: 'A failure. After 503 the outcome is unknown: send the same request again, with the same key.',
  content: { 'application/json': { schema: { $ref: '#/components/schemas/Failure' } } },
};
const FAILURE_SCHEMA = {
  type: 'object',
  required: ['error'],
  properties: { error: { type: 'object', required: ['code', 'message'], properties: { code: TEXT, message: TEXT } } },
};
const LAST_EVENT_ID = {
  ...{ name: 'Last-Event-ID', in: 'header', schema: TEXT },
  description: 'To resume, the id of the last event received.',
};

/** The OpenAPI 3.1 document of these routes. Its descriptions are the comments of the protos. */
export function openApiDocument(routes: readonly Route[]): object {
  const schemas = new Schemas();
  const paths = routes.map((route): [string, object] => [
    route.path,
    Object.fromEntries(route.verbs.map((verb) => [verb.toLowerCase(), operationOf(route, verb, schemas)])),
  ]);
  const services = new Set(routes.map(({ method }) => method.parent));
  return {
    openapi: '3.1.0',
    info: { title: 'Premise', version: 'v1', description: 'The gRPC API of premise.v1, as JSON.' },
    servers: [{ url: '/' }],
    // A gateway on loopback needs none.
    security: [{ key: [] }, {}],
    tags: [...services].map((service) => ({ name: service.name, description: commentOf(service) })),
    paths: Object.fromEntries(paths),
    components: {
      schemas: { ...schemas.named, Failure: FAILURE_SCHEMA },
      responses: { Failure: FAILURE },
      securitySchemes: { key: { type: 'http', scheme: 'bearer', description: 'An API key or an OIDC token.' } },
    },
  };
}

function operationOf({ method, codecs, resumeField }: Route, verb: 'GET' | 'POST', schemas: Schemas): object {
  const content = (type: DescMessage, side: Side, media: string = 'application/json'): object => ({
    [media]: { schema: schemas.of({ kind: 'message', type }, side) },
  });
  const streamed = {
    200: {
      description: 'Server-sent events. Each unnamed one has this as its data. The last is named `end` or `failure`.',
      content: codecs.responseStream && content(method.output, 'answer', 'text/event-stream'),
    },
    204: { description: '`Last-Event-ID` says that the stream has ended.' },
  };
  const answered = { 200: { description: 'The answer.', content: content(method.output, 'answer') } };
  return {
    operationId: `${method.parent.name}_${method.name}${verb === 'GET' ? '_Query' : ''}`,
    tags: [method.parent.name],
    summary: method.name,
    description: commentOf(method),
    parameters: [
      ...(verb === 'GET' ? parametersOf(method.input, schemas) : []),
      ...(resumeField ? [LAST_EVENT_ID] : []),
    ],
    requestBody: verb === 'POST' ? { required: true, content: content(method.input, 'request') } : undefined,
    responses: {
      ...(codecs.responseStream ? streamed : answered),
      default: { $ref: '#/components/responses/Failure' },
    },
  };
}

function parametersOf(type: DescMessage, schemas: Schemas, prefix: string = '', outer: DescMessage[] = []): object[] {
  if (outer.includes(type)) return [];
  return [...membersOf(type).values()].flatMap(({ name, field, shape }) => {
    if (shape.kind === 'message') return parametersOf(shape.type, schemas, `${prefix}${name}.`, [...outer, type]);
    if (!fitsQuery(shape)) return [];
    return [{ name: prefix + name, in: 'query', description: commentOf(field), schema: schemas.of(shape, 'request') }];
  });
}

/** Makes JSON Schemas, and collects the named ones that they refer to. */
class Schemas {
  readonly named: Record<string, object> = {};

  of(shape: Shape, side: Side): object {
    switch (shape.kind) {
      case 'message':
        return this.reference(shape.type, side, () => this.object(shape.type, side));
      case 'enum':
        return this.reference(shape.type, 'answer', () => ({ ...TEXT, enum: [...shape.words.values()] }));
      case 'list':
        return { type: 'array', items: this.of(shape.of, side) };
      case 'map':
        return { type: 'object', additionalProperties: this.of(shape.of, side) };
      case 'json':
        return {};
      case 'document':
        return side === 'answer' ? TEXT : { anyOf: [TEXT, { type: 'object', additionalProperties: true }] };
      case 'base64':
        return { ...TEXT, contentEncoding: 'base64' };
      case 'text':
        return TEXT;
      case 'integer':
        return { type: 'integer', minimum: shape.min, maximum: shape.max };
      case 'boolean':
      case 'number':
      case 'string':
        return { type: shape.kind };
    }
  }

  private reference(type: DescMessage | DescEnum, side: Side, make: () => object): object {
    const base = type.typeName.replace(/^premise\.v1\./, '');
    const name = side === 'request' && !base.endsWith('Request') ? `${base}Input` : base;
    if (!Object.hasOwn(this.named, name)) {
      // It is named first, since a message may contain itself.
      this.named[name] = {};
      this.named[name] = { description: commentOf(type), ...make() };
    }
    return { $ref: `#/components/schemas/${name}` };
  }

  private object(type: DescMessage, side: Side): object {
    const members = [...membersOf(type).values()];
    const properties = members.map(({ name, field, shape }): [string, object] => {
      const rivals = members.filter((other) => (other.field.oneof ?? other.field) === (field.oneof ?? field));
      const choice = rivals.length > 1 ? `At most one of ${rivals.map((rival) => rival.name).join(', ')} is set.` : '';
      const description = [commentOf(field), choice].filter(Boolean).join(' ') || undefined;
      return [name, { ...this.of(shape, side), description }];
    });
    return {
      type: 'object',
      properties: Object.fromEntries(properties),
      ...(side === 'request'
        ? { additionalProperties: false }
        : { required: members.filter(isAlwaysWritten).map(({ name }) => name) }),
    };
  }
}
