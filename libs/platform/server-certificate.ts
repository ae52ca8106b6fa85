import { readFileSync } from 'node:fs';
import { createSecureContext } from 'node:tls';
import { IsOptional } from 'class-validator';
import { FileSetting, loadConfig, type Env } from './config.js';
import { messageOf, PremiseError } from './errors.js';

const REREAD_MS = 5_000;

class CertificateConfig {
  @IsOptional()
  @FileSetting('PREMISE_TLS_CERT')
  cert: string | undefined;

  @IsOptional()
  @FileSetting('PREMISE_TLS_KEY')
  key: string | undefined;
}

/** A certificate chain and its key, in PEM. */
export interface KeyPair {
  readonly cert: Buffer;
  readonly key: Buffer;
}

/** What a gateway shows its clients. Its files may be replaced while it runs. */
export class ServerCertificate {
  current: KeyPair;

  constructor(private readonly paths: { cert: string; key: string }) {
    this.current = this.read();
  }

  /** Tells of each new pair, until the result is called. Files that are half replaced are passed over. */
  watch(listener: (pair: KeyPair) => void): () => void {
    let told = this.current;
    const timer = setInterval(() => {
      try {
        this.current = this.read();
      } catch {
        return;
      }
      if (!this.current.cert.equals(told.cert)) listener((told = this.current));
    }, REREAD_MS).unref();
    return () => clearInterval(timer);
  }

  private read(): KeyPair {
    const pair = { cert: readFileSync(this.paths.cert), key: readFileSync(this.paths.key) };
    createSecureContext(pair);
    return pair;
  }
}

/** Undefined if TLS is not set up. */
export function serverCertificate(env: Env): ServerCertificate | undefined {
  const { cert, key } = loadConfig(CertificateConfig, env);
  if (!cert && !key) return undefined;
  if (!cert || !key)
    throw new PremiseError('config_invalid', 'set both PREMISE_TLS_CERT and PREMISE_TLS_KEY, or neither');
  try {
    return new ServerCertificate({ cert, key });
  } catch (cause) {
    const problem = `PREMISE_TLS_CERT and PREMISE_TLS_KEY must be a certificate and its key, in PEM: ${messageOf(cause)}`;
    throw new PremiseError('config_invalid', problem, { cause });
  }
}
