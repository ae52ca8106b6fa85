import { randomInt } from 'node:crypto';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { PremiseProcess } from '#test/support/cli.js';
import { eventually } from '#test/support/eventually.js';
import { find, type Resource } from './tools.js';

export interface Pod {
  readonly process: PremiseProcess;
  /** Of its probes and metrics. */
  readonly address: string;
  readonly component: string;
  ready(): Promise<unknown>;
}

/**
 * Runs the chart's pods as processes, with their own arguments, variables, files and ports. Three things differ:
 * each has a loopback address in place of 0.0.0.0, its mounts lie in a folder, and the gateway's name is its address.
 */
export class Pods {
  readonly all: Pod[] = [];
  /** By name, the content of each Secret and ConfigMap. */
  readonly stored = new Map<string, Record<string, string>>();
  private readonly subnet = `127.${randomInt(1, 255)}.${randomInt(1, 255)}`;
  readonly gatewayHost = `${this.subnet}.1`;

  constructor(
    private readonly resources: Resource[],
    private readonly folder: string,
  ) {
    for (const { kind, metadata, data } of resources.filter((each) => each.data)) {
      const entries = Object.entries<string>(data).map(([key, text]) => [key, kind === 'Secret' ? atob(text) : text]);
      this.stored.set(metadata.name, Object.fromEntries(entries));
    }
  }

  start(kind: 'Deployment' | 'Job' | 'CronJob', component: string): Pod {
    const { spec } = find(this.resources, kind, `premise-${component}`);
    const { containers, volumes } = (spec.jobTemplate?.spec ?? spec).template.spec;
    const { command = ['premise'], args, env, volumeMounts, ports = [], readinessProbe } = containers[0];
    if (command.join() !== 'premise') throw new Error(`the image has no ${command}`);
    const name = `${component}-${this.all.length}`;
    const host = component === 'gateway' ? this.gatewayHost : `${this.subnet}.${this.all.length + 2}`;
    const root = join(this.folder, name);
    for (const mount of volumeMounts)
      this.mount(
        mount.mountPath.startsWith('/var/lib/') ? join(this.folder, mount.name) : join(root, mount.mountPath),
        volumes.find((volume: Resource) => volume.name === mount.name),
      );

    const variables: Record<string, string> = {};
    const localized = (text: string): string =>
      text
        .replace(/\$\((\w+)\)/g, (whole, earlier: string) => variables[earlier] ?? whole)
        .replace('/etc/premise/', `${root}/etc/premise/`)
        .replace('/var/lib/premise/', `${this.folder}/`)
        .replace(/^0\.0\.0\.0$/, host)
        .replace(/^premise-gateway\.agents\.svc:/, `${this.gatewayHost}:`);
    for (const { name: variable, value, valueFrom } of env) {
      if (valueFrom?.fieldRef) variables[variable] = name;
      else if (valueFrom) variables[variable] = this.read(valueFrom.secretKeyRef.name, valueFrom.secretKeyRef.key);
      else variables[variable] = localized(value);
    }
    const process = new PremiseProcess(args.map(localized), { env: variables, cwd: join(root, 'tmp') });
    const port = ports.find((each: Resource) => each.name === readinessProbe.httpGet.port)?.containerPort;
    const ready = () => untilReady(process, `http://${host}:${port}${readinessProbe.httpGet.path}`);
    const pod = { process, address: `${host}:${port}`, component, ready };
    this.all.push(pod);
    return pod;
  }

  read(name: string, key: string): string {
    const value = this.stored.get(name)?.[key];
    if (value === undefined) throw new Error(`a pod would wait for the key ${key} of ${name}`);
    return value;
  }

  private mount(folder: string, { secret, configMap }: Resource): void {
    mkdirSync(folder, { recursive: true });
    const name = secret?.secretName ?? configMap?.name;
    if (!name) return;
    const whole = Object.keys(this.stored.get(name) ?? { any: '' }).map((key) => ({ key, path: key }));
    for (const { key, path } of secret?.items ?? whole) writeFileSync(join(folder, path), this.read(name, key));
  }
}

export function untilReady(process: Pick<PremiseProcess, 'running' | 'stderr'>, url: string): Promise<unknown> {
  return eventually(url, async () => {
    if (!process.running) throw new Error(`the process of ${url} has ended:\n${process.stderr}`);
    return (await fetch(url).catch(() => undefined))?.ok;
  });
}
