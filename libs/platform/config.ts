import { existsSync } from 'node:fs';
import { IsIn, IsInt, IsOptional, Max, Min, ValidateBy, validateSync } from 'class-validator';
import { PremiseError } from './errors.js';
import { LOG_LEVELS, type LogLevel } from './logger.js';

/** A process's environment variables. */
export type Env = Readonly<Record<string, string | undefined>>;

interface Source {
  readonly variable: string;
  /** Completes "… must be". */
  readonly expected: string;
  readonly parse?: (text: string) => unknown;
}

const sources = new Map<object, Map<string | symbol, Source>>();

function setting(source: Source, ...rules: PropertyDecorator[]): PropertyDecorator {
  return (prototype, property) => {
    sources.set(prototype, (sources.get(prototype) ?? new Map<string, Source>()).set(property, source));
    for (const rule of rules) rule(prototype, property);
  };
}

function satisfying(validate: (value: unknown) => boolean): PropertyDecorator {
  return ValidateBy({ name: 'setting', validator: { validate } });
}

/** A setting that is text. One without a default is required. */
export function TextSetting(variable: string, expected: string, accepts: (text: string) => boolean): PropertyDecorator {
  return setting(
    { variable, expected },
    satisfying((value) => typeof value === 'string' && accepts(value)),
  );
}

/** A setting that is a whole number. Add `@IsOptional()` to one that has no default and may be left out. */
export function IntegerSetting(variable: string, least: number, most: number): PropertyDecorator {
  const parse = (text: string): number => (/^-?\d+$/.test(text) ? Number(text) : NaN);
  const source = { variable, expected: `a whole number from ${least} to ${most}`, parse };
  return setting(source, IsInt(), Min(least), Max(most));
}

const UNIT_MS: Record<string, number> = { s: 1_000, m: 60_000, h: 3_600_000, d: 86_400_000 };

/** A setting that is a length of time with its unit, read as milliseconds. */
export function DurationSetting(variable: string): PropertyDecorator {
  const parse = (text: string): number => {
    const [, count, unit = ''] = /^(\d{1,6}) ?([smhd])$/.exec(text) ?? [];
    return Number(count) * (UNIT_MS[unit] ?? NaN);
  };
  const expected = 'a number of seconds, minutes, hours or days, as in 45s, 30m, 12h or 90d';
  return setting({ variable, expected, parse }, IsInt(), Min(1));
}

/** A setting that is one of a few words. */
export function ChoiceSetting(variable: string, choices: readonly string[]): PropertyDecorator {
  return setting({ variable, expected: `one of ${choices.join(', ')}` }, IsIn(choices));
}

/** A setting that is the path of a file. */
export function FileSetting(variable: string): PropertyDecorator {
  return TextSetting(variable, 'the path of a file that exists', (path) => existsSync(path));
}

/** Reads and checks every setting of a class. The error names each variable at fault, and never its value. */
export function loadConfig<Config extends object>(type: new () => Config, env: Env): Config {
  const config = new type();
  const own = new Map([...sources].flatMap(([prototype, each]) => (inherits(config, prototype) ? [...each] : [])));
  for (const [property, { variable, parse }] of own) {
    const text = env[variable]?.trim();
    if (text) Reflect.set(config, property, parse ? parse(text) : text);
  }
  const problems = validateSync(config).map(({ property, value }) => {
    const { variable, expected } = own.get(property) ?? { variable: property, expected: 'valid' };
    return value === undefined ? `${variable} is not set: it must be ${expected}` : `${variable} must be ${expected}`;
  });
  if (problems.length > 0) throw new PremiseError('config_invalid', problems.join('; '));
  return config;
}

function inherits(value: object, prototype: object): boolean {
  return Object.prototype.isPrototypeOf.call(prototype, value);
}

/** Whether `text` is a URL with one of these schemes. */
export function isUrlOf(text: string, ...schemes: string[]): boolean {
  return schemes.some((scheme) => text.startsWith(`${scheme}://`)) && URL.canParse(text);
}

/** What every process that serves reads. */
export class ProcessConfig {
  @ChoiceSetting('PREMISE_LOG_LEVEL', LOG_LEVELS)
  logLevel: LogLevel = 'info';

  @TextSetting('PREMISE_HOST', 'a host name or an IP address', (text) => /^[\w.:-]+$/.test(text))
  host: string = '127.0.0.1';
}

/** The paths of PEM files: the authorities to trust, and a client's own certificate. */
export interface TlsFiles {
  readonly caFile?: string;
  readonly certFile?: string;
  readonly keyFile?: string;
}

/** What every service reads. */
export class ServiceConfig extends ProcessConfig {
  @TextSetting('PREMISE_NATS_URL', 'a URL such as nats://host:4222, or several with commas between', (text) =>
    text.split(',').every((url) => isUrlOf(url.includes('://') ? url.trim() : `nats://${url.trim()}`, 'nats', 'tls')),
  )
  natsUrl!: string;

  @IntegerSetting('PREMISE_NATS_REPLICAS', 1, 5)
  natsReplicas: number = 1;

  @IsOptional()
  @FileSetting('PREMISE_NATS_CA')
  natsCa: string | undefined;

  @IsOptional()
  @FileSetting('PREMISE_NATS_CERT')
  natsCert: string | undefined;

  @IsOptional()
  @FileSetting('PREMISE_NATS_KEY')
  natsKey: string | undefined;

  /** What a connection to NATS takes. */
  get nats(): { url: string; replicas: number; tls: TlsFiles } {
    const tls = { caFile: this.natsCa, certFile: this.natsCert, keyFile: this.natsKey };
    return { url: this.natsUrl, replicas: this.natsReplicas, tls };
  }
}
