import { experimental, ServerCredentials } from '@grpc/grpc-js';
import type { KeyPair, ServerCertificate } from '#lib/platform/server-certificate.js';

/** TLS whose new connections get the certificate as it then is. */
export function serverCredentials(certificate: ServerCertificate | undefined): ServerCredentials {
  if (!certificate) return ServerCredentials.createInsecure();
  const watches = new Map<experimental.IdentityCertificateUpdateListener, () => void>();
  const provider: experimental.CertificateProvider = {
    addIdentityCertificateListener(listener) {
      const tell = ({ cert, key }: KeyPair): void => listener({ certificate: cert, privateKey: key });
      watches.set(listener, certificate.watch(tell));
      process.nextTick(tell, certificate.current);
    },
    removeIdentityCertificateListener: (listener) => watches.get(listener)?.(),
    addCaCertificateListener: () => undefined,
    removeCaCertificateListener: () => undefined,
  };
  return experimental.createCertificateProviderServerCredentials(provider, null, false);
}
