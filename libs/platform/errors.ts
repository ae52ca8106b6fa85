/** How a failure is to be treated. The gateway maps each kind to a gRPC status, and the CLI to an exit status. */
export type ErrorKind = 'invalid' | 'not_found' | 'conflict' | 'refused' | 'unavailable' | 'internal';

const kinds = {
  usage: 'invalid',
  input_invalid: 'invalid',
  plan_invalid: 'invalid',
  agent_unknown: 'invalid',
  config_invalid: 'invalid',
  limit_exceeded: 'invalid',
  unsupported: 'invalid',
  not_found: 'not_found',
  key_reused: 'conflict',
  already_closed: 'conflict',
  refused: 'refused',
  unauthenticated: 'refused',
  forbidden: 'refused',
  quota_exceeded: 'refused',
  content_erased: 'refused',
  data_locked: 'refused',
  store_mismatch: 'refused',
  setup_failed: 'refused',
  undecided: 'refused',
  unavailable: 'unavailable',
  overloaded: 'unavailable',
  log_unreadable: 'internal',
  internal: 'internal',
} as const satisfies Record<string, ErrorKind>;

/** The stable codes that programs may match on. */
export type ErrorCode = keyof typeof kinds;

/** A failure with a stable code, and a message that names the cause. */
export class PremiseError extends Error {
  override readonly name = 'PremiseError';

  constructor(
    readonly code: ErrorCode,
    message: string,
    options?: ErrorOptions,
  ) {
    super(message, options);
  }

  get kind(): ErrorKind {
    return kinds[this.code];
  }

  /** Whether the same request may succeed if it is sent again. */
  get retryable(): boolean {
    return this.kind === 'unavailable';
  }

  /** Restores an error that crossed a process boundary. A code from a later release reads as `internal`. */
  static fromWire(code: string, message: string): PremiseError {
    return new PremiseError(Object.hasOwn(kinds, code) ? (code as ErrorCode) : 'internal', message);
  }

  /** Keeps a PremiseError, and wraps anything else as `internal`. */
  static from(error: unknown): PremiseError {
    return error instanceof PremiseError ? error : new PremiseError('internal', messageOf(error), { cause: error });
  }
}

/** The message of anything that can be thrown. */
export function messageOf(error: unknown): string {
  if (error instanceof AggregateError && !error.message) return error.errors.map(messageOf).join('; ');
  return error instanceof Error ? error.message : String(error);
}

/** Whether `error` is a PremiseError with this code. */
export function hasCode(error: unknown, code: ErrorCode): error is PremiseError {
  return error instanceof PremiseError && error.code === code;
}
