import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { isIP } from 'node:net';
import { checkServerIdentity, connect, type PeerCertificate } from 'node:tls';
import { credentials, type ChannelCredentials, type ChannelOptions } from '@grpc/grpc-js';
import { DEFAULT_GRPC_PORT, isLoopback } from '#lib/platform/address.js';
import { messageOf, PremiseError } from '#lib/platform/errors.js';

const PROBE_MS = 2_000;
/** gRPC always sends a server name, and TLS forbids an address there. RFC 2606 keeps this one from every server. */
const NO_NAME = 'premise.invalid';
const ADDRESS = /^(\[[\da-f:.]+\]|[\w.-]+):(\d{1,5})$/i;

/** How a client or a worker reaches a gateway. */
export interface ConnectionOptions {
  /** The gateway's `host:port`. Default: PREMISE_SERVER, or else 127.0.0.1:7440. */
  server?: string;
  /** An API key or an OIDC token, or a function that gives the current one. Default: PREMISE_API_KEY. */
  apiKey?: string | (() => string | Promise<string>);
  /**
   * `ca` is the PEM text of the authorities to trust, in place of the usual ones. Default: PREMISE_TLS and
   * PREMISE_TLS_CA, and without those, TLS unless the server is on loopback.
   */
  tls?: boolean | { ca?: string | Uint8Array };
}

/** ConnectionOptions, checked and with their defaults. */
export class Endpoint {
  readonly server: string;
  readonly isLocal: boolean;
  readonly credentials: ChannelCredentials;
  /** What a channel needs besides the credentials. */
  readonly channelOptions: ChannelOptions;
  private readonly target: { host: string; port: number; usesTls: boolean; ca: Buffer | undefined };
  private readonly apiKey: NonNullable<ConnectionOptions['apiKey']>;

  constructor({ server, apiKey, tls }: ConnectionOptions) {
    this.server = server || process.env.PREMISE_SERVER || `127.0.0.1:${DEFAULT_GRPC_PORT}`;
    const [, host = '', port] = ADDRESS.exec(this.server) ?? [];
    if (!(Number(port) > 0 && Number(port) < 65_536)) {
      throw invalid(`the server must be host:port, not ${JSON.stringify(this.server)}`);
    }
    this.isLocal = isLoopback(host);
    this.apiKey = apiKey ?? process.env.PREMISE_API_KEY ?? '';
    const wanted = tls ?? tlsSetting() ?? (!this.isLocal || Boolean(process.env.PREMISE_TLS_CA));
    const ca = wanted ? authoritiesOf(wanted === true ? undefined : wanted.ca) : undefined;
    const bare = host.replace(/^\[|\]$/g, '');
    const checks = { checkServerIdentity: (_: string, found: PeerCertificate) => checkServerIdentity(bare, found) };
    this.credentials = wanted ? credentials.createSsl(ca, null, null, checks) : credentials.createInsecure();
    this.channelOptions = wanted && isIP(bare) ? { 'grpc.ssl_target_name_override': NO_NAME } : {};
    this.target = { host: bare, port: Number(port), usesTls: wanted !== false, ca };
  }

  /** gRPC does not say why it cannot connect, and the cause is often that the two ends differ over TLS. */
  async explainSilence(): Promise<string> {
    const { host, port, usesTls, ca } = this.target;
    const silence = `no Premise gateway answers at ${this.server}`;
    const socket = connect({ host, port, ca, servername: isIP(host) ? undefined : host, ALPNProtocols: ['h2'] });
    const fault = await once(socket, 'secureConnect', { signal: AbortSignal.timeout(PROBE_MS) }).then(
      () => undefined,
      (error: NodeJS.ErrnoException) => error,
    );
    socket.destroy();
    if (!fault || socket.authorizationError) {
      if (!usesTls) return `${silence} without TLS: set PREMISE_TLS=on, or PREMISE_TLS_CA`;
      return fault ? `the certificate of ${this.server} is refused: ${fault.message}. See PREMISE_TLS_CA` : silence;
    }
    const speaksPlainly = usesTls && fault.code?.startsWith('ERR_SSL_');
    return speaksPlainly ? `${silence} with TLS: if it has none, set PREMISE_TLS=off` : silence;
  }

  /** The value of the `authorization` metadata, or empty. */
  async authorization(): Promise<string> {
    const key = (typeof this.apiKey === 'string' ? this.apiKey : await keyFrom(this.apiKey)).trim();
    if (!/^[!-~]*$/.test(key)) throw invalid('the API key must be ASCII, with no space');
    return key && `Bearer ${key}`;
  }
}

/** A source of tokens may fail for a moment, so it is asked again as a gateway would be. */
async function keyFrom(source: () => string | Promise<string>): Promise<string> {
  try {
    return await source();
  } catch (cause) {
    throw new PremiseError('unavailable', `cannot get the API key: ${messageOf(cause)}`, { cause });
  }
}

function tlsSetting(): boolean | undefined {
  const setting = process.env.PREMISE_TLS?.trim();
  if (setting && setting !== 'on' && setting !== 'off') throw invalid('PREMISE_TLS must be one of on, off');
  return setting ? setting === 'on' : undefined;
}

function authoritiesOf(given: string | Uint8Array | undefined): Buffer | undefined {
  const path = process.env.PREMISE_TLS_CA?.trim();
  if (!given && !path) return undefined;
  try {
    const ca = given ? Buffer.from(given) : readFileSync(path ?? '');
    if (!ca.includes('-----BEGIN CERTIFICATE-----')) throw new Error('it holds no certificate in PEM');
    return ca;
  } catch (cause) {
    throw invalid(`${given ? 'tls.ca' : 'PREMISE_TLS_CA'}: ${messageOf(cause)}`);
  }
}

function invalid(message: string): PremiseError {
  return new PremiseError('config_invalid', message);
}
