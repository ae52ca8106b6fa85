import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { startGuarded } from '#app/cli/embedded/guarded-process.js';
import { freePort } from '#test/support/ports.js';
import type { Pod } from './pods.js';
import { program, type Resource } from './tools.js';

/** A real Prometheus with the chart's rules, which scrapes each second under its ServiceMonitor's relabelings. */
export async function startPrometheus(folder: string, pods: readonly Pod[], monitor: Resource, rules: Resource) {
  const targets = pods.map(({ address, component }) => ({
    targets: [address],
    // As discovery and the operator give them.
    labels: { __meta_kubernetes_pod_label_app_kubernetes_io_component: component, namespace: 'agents', service: 'any' },
  }));
  const relabelings = monitor.spec.endpoints[0].relabelings.map(({ sourceLabels, targetLabel, ...rest }: Resource) => ({
    ...rest,
    source_labels: sourceLabels,
    target_label: targetLabel,
  }));
  const config = {
    global: { scrape_interval: '1s', evaluation_interval: '1s' },
    rule_files: ['rules.yaml'],
    scrape_configs: [{ job_name: 'any', static_configs: targets, relabel_configs: relabelings }],
  };
  writeFileSync(join(folder, 'rules.yaml'), JSON.stringify(rules.spec));
  writeFileSync(join(folder, 'prometheus.yaml'), JSON.stringify(config));
  const address = `127.0.0.1:${await freePort()}`;
  const server = await startGuarded({
    name: 'prometheus',
    command: program('prometheus'),
    args: ['--config.file=prometheus.yaml', '--storage.tsdb.path=metrics', `--web.listen-address=${address}`],
    cwd: folder,
    readyLine: /ready to receive web requests/,
  });
  return {
    stop: () => server.kill(),
    /** The series that have a number. */
    async query(query: string): Promise<{ labels: Record<string, string>; value: number }[]> {
      const response = await fetch(`http://${address}/api/v1/query?${new URLSearchParams({ query })}`);
      const { data, error } = (await response.json()) as Resource;
      if (error) throw new Error(`${query}: ${error}`);
      const series: Resource[] = data.result;
      return series
        .map(({ metric, value }) => ({ labels: metric, value: Number(value[1]) }))
        .filter(({ value }) => value >= 0);
    },
  };
}
