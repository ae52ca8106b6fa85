import { execFileSync } from 'node:child_process';
import { chownSync, copyFileSync, chmodSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { postgresUser } from './postgres-programs.js';

export interface Certificate {
  readonly cert: string;
  readonly key: string;
  readonly pem: string;
}

/** The files of a certificate for this machine that is its own authority. */
export function makeCertificate(folder: string, name: string): Certificate {
  const [cert, key] = [join(folder, `${name}.crt`), join(folder, `${name}.key`)];
  const subject = ['-subj', `/CN=${name}`, '-addext', 'subjectAltName=DNS:localhost,IP:127.0.0.1'];
  const newKey = ['-newkey', 'ec', '-pkeyopt', 'ec_paramgen_curve:prime256v1', '-nodes', '-keyout', key];
  execFileSync('openssl', ['req', '-x509', '-days', '2', ...newKey, ...subject, '-out', cert], { stdio: 'pipe' });
  return { cert, key, pem: readFileSync(cert, 'utf8') };
}

/** Postgres wants a key that only its own user can read. */
export function postgresSettings({ cert, key }: Certificate): string[] {
  copyFileSync(key, `${key}.own`);
  chmodSync(`${key}.own`, 0o600);
  chmodSync(cert, 0o644);
  if (postgresUser) chownSync(`${key}.own`, postgresUser.uid, postgresUser.gid);
  return ['ssl=on', `ssl_cert_file=${cert}`, `ssl_key_file=${key}.own`];
}
