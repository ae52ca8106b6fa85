import { connect, NatsError, type NatsConnection } from 'nats';
import type { TlsFiles } from '#lib/platform/config.js';
import { PremiseError } from '#lib/platform/errors.js';

/** NATS's default, which the sizes of batches and chunks rely on. */
const PAYLOAD_BYTES = 1024 * 1024;

/** Connects once. What only a change of configuration can mend is `config_invalid`. */
export async function dial(url: string, name: string, timeoutMs: number, tls: TlsFiles = {}): Promise<NatsConnection> {
  if (Boolean(tls.certFile) !== Boolean(tls.keyFile)) {
    throw new PremiseError('config_invalid', 'set both PREMISE_NATS_CERT and PREMISE_NATS_KEY, or neither');
  }
  const core = await connect({
    ...parseServers(url),
    ...((tls.caFile ?? tls.certFile) && { tls }),
    name,
    maxReconnectAttempts: -1,
    reconnectTimeWait: 250,
    pingInterval: 5_000,
    timeout: timeoutMs,
    ignoreAuthErrorAbort: true,
    noAsyncTraces: true,
  }).catch((error: unknown) => {
    if (!(error instanceof NatsError && error.isAuthError())) throw error;
    throw new PremiseError('config_invalid', 'NATS refused the credentials in PREMISE_NATS_URL', { cause: error });
  });
  const lack = lackOf(core);
  if (!lack) return core;
  await core.close();
  throw new PremiseError('config_invalid', `the server at PREMISE_NATS_URL ${lack}`);
}

function lackOf({ info }: NatsConnection): string | undefined {
  if (!info) return undefined;
  if (info.jetstream !== true) return 'has no JetStream; start it with -js';
  if (info.max_payload < PAYLOAD_BYTES) return `has a max_payload of ${info.max_payload}; raise it to ${PAYLOAD_BYTES}`;
  return undefined;
}

/** The client ignores credentials in a URL, so they are taken out here. */
function parseServers(list: string): { servers: string[]; user?: string; pass?: string; token?: string; tls?: object } {
  try {
    const urls = list.split(',').map((text) => new URL(text.includes('://') ? text.trim() : `nats://${text.trim()}`));
    if (urls.some((url) => !url.host)) throw new TypeError('no host');
    const [user, pass] = [urls[0]?.username, urls[0]?.password].map((part) => decodeURIComponent(part ?? ''));
    return {
      servers: urls.map((url) => url.host),
      ...(pass ? { user, pass } : user ? { token: user } : {}),
      ...(urls[0]?.protocol === 'tls:' ? { tls: {} } : {}),
    };
  } catch {
    // The cause is left out, since it holds the URL with its password.
    throw new PremiseError('config_invalid', 'PREMISE_NATS_URL must be like nats://host:4222, with commas between');
  }
}
