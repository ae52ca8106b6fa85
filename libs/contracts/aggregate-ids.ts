import { hash } from 'node:crypto';

/** The kinds of aggregate in the manager's log. */
export type AggregateKind = 'run' | 'key' | 'trigger';

const KEY_PREFIX = 'key:';
const TRIGGER_PREFIX = 'trigger:';

/** The id of the run that a submit key names. Stored runs depend on this never changing. */
export function runIdOf(tenant: string, key: string): string {
  return hash('sha256', `${tenant.length}:${tenant}${key}`).slice(0, 32);
}

/** The id of the effect key with this digest. */
export function effectKeyId(hexDigest: string): string {
  return KEY_PREFIX + hexDigest;
}

export function triggerId(name: string): string {
  return TRIGGER_PREFIX + name;
}

export function triggerNameOf(id: string): string {
  return id.slice(TRIGGER_PREFIX.length);
}

/** The kind of aggregate that an id names. Stored data depends on this never changing. */
export function kindOf(id: string): AggregateKind {
  if (id.startsWith(KEY_PREFIX)) return 'key';
  return id.startsWith(TRIGGER_PREFIX) ? 'trigger' : 'run';
}

const [SCOPE_PREFIX, ERASURE_PREFIX] = ['scope:', 'erasure:'];

export function scopeId(name: string): string {
  return SCOPE_PREFIX + name;
}

export function scopeNameOf(id: string): string {
  return id.slice(SCOPE_PREFIX.length);
}

/** The id of the erasure that a request's key names. */
export function erasureId(key: string): string {
  return ERASURE_PREFIX + hash('sha256', key).slice(0, 32);
}

/** The kind of aggregate that an id names in the memory service's log. */
export function memoryKindOf(id: string): 'scope' | 'erasure' {
  return id.startsWith(ERASURE_PREFIX) ? 'erasure' : 'scope';
}

const WORKSPACE_PREFIX = 'workspace:';

export function workspaceId(name: string): string {
  return WORKSPACE_PREFIX + name;
}

export function workspaceNameOf(id: string): string {
  return id.slice(WORKSPACE_PREFIX.length);
}

/** The service in whose log an aggregate is. */
export function serviceOf(id: string): 'manager' | 'memory' | 'belief' {
  if (id.startsWith(WORKSPACE_PREFIX)) return 'belief';
  return id.startsWith(SCOPE_PREFIX) || id.startsWith(ERASURE_PREFIX) ? 'memory' : 'manager';
}
