import { randomBytes } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { startGuarded } from '#app/cli/embedded/guarded-process.js';
import { eventually } from '#test/support/eventually.js';
import { freePort } from '#test/support/ports.js';
import { certificate, program, run } from './tools.js';

/** The operators' Go modules, and the definitions in them that the chart's resources must meet. */
const DEFINITIONS = {
  'github.com/cloudnative-pg/cloudnative-pg@v1.31.0': ['config/crd/bases/postgresql.cnpg.io_clusters.yaml'],
  'github.com/kedacore/keda/v2@v2.18.0': ['config/crd/bases/keda.sh_scaledobjects.yaml'],
  'github.com/prometheus-operator/prometheus-operator@v0.91.0': ['servicemonitors', 'prometheusrules'].map(
    (name) => `example/prometheus-operator-crd/monitoring.coreos.com_${name}.yaml`,
  ),
};

/** A real kube-apiserver on loopback, which knows the operators' resources. It has no nodes, so nothing runs on it. */
export async function startApiServer(folder: string) {
  const [client, peer, port] = [await freePort(), await freePort(), await freePort()];
  const [etcdUrl, peerUrl] = [`http://127.0.0.1:${client}`, `http://127.0.0.1:${peer}`];
  const file = (name: string, content?: string): string => {
    if (content) writeFileSync(join(folder, name), content);
    return join(folder, name);
  };
  const token = randomBytes(16).toString('hex');
  await certificate(folder, 'IP:127.0.0.1');
  const flags = (values: object) => Object.entries(values).map(([name, value]) => `--${name}=${value}`);
  const etcd = await startGuarded({
    name: 'etcd',
    command: program('etcd'),
    args: flags({
      'data-dir': file('etcd'),
      'listen-client-urls': etcdUrl,
      'advertise-client-urls': etcdUrl,
      'listen-peer-urls': peerUrl,
      'initial-advertise-peer-urls': peerUrl,
      'initial-cluster': `default=${peerUrl}`,
    }),
    readyLine: /ready to serve client requests/,
  });
  const server = await startGuarded({
    name: 'kube-apiserver',
    command: program('kube-apiserver'),
    args: flags({
      'etcd-servers': etcdUrl,
      'bind-address': '127.0.0.1',
      'advertise-address': '127.0.0.1',
      'endpoint-reconciler-type': 'none',
      'secure-port': port,
      'tls-cert-file': file('tls.crt'),
      'tls-private-key-file': file('tls.key'),
      'token-auth-file': file('tokens.csv', `${token},admin,admin,system:masters\n`),
      'authorization-mode': 'RBAC',
      'service-account-issuer': `https://127.0.0.1:${port}`,
      'service-account-key-file': file('tls.crt'),
      'service-account-signing-key-file': file('tls.key'),
      'service-cluster-ip-range': '10.96.0.0/16',
    }),
    readyLine: /Serving securely/,
  });
  const config = {
    apiVersion: 'v1',
    kind: 'Config',
    clusters: [
      { name: 'test', cluster: { server: `https://127.0.0.1:${port}`, 'certificate-authority': file('ca.crt') } },
    ],
    users: [{ name: 'test', user: { token } }],
    contexts: [{ name: 'test', context: { cluster: 'test', user: 'test', namespace: 'agents' } }],
    'current-context': 'test',
  };
  const env = { KUBECONFIG: file('kubeconfig', JSON.stringify(config)), KUBECACHEDIR: file('cache') };
  const kubectl = (args: string[], input?: string) => run('kubectl', args, { env, input });
  await eventually('the API server', () => kubectl(['get', '--raw', '/readyz']).catch(() => undefined));

  for (const [module, paths] of Object.entries(DEFINITIONS)) {
    const { Dir } = JSON.parse((await run('go', ['mod', 'download', '-json', module], { cwd: folder })).stdout);
    await kubectl(['create', ...paths.map((path) => `--filename=${join(Dir, path)}`)]);
  }
  await kubectl(['wait', '--for=condition=Established', '--timeout=120s', 'crd', '--all']);
  await kubectl(['create', 'namespace', 'agents']);
  await kubectl(['label', 'namespace', 'agents', 'pod-security.kubernetes.io/warn=restricted']);
  return {
    kubectl,
    helm: (...args: string[]) => run('helm', args, { env }),
    stop: () => Promise.all([server.kill(), etcd.kill()]),
  };
}
