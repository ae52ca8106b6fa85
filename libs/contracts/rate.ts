const RATE = /^([1-9]\d{0,8}) ?\/ ?([smh])$/;
const PERIOD_MS: Record<string, number> = { s: 1_000, m: 60_000, h: 3_600_000 };

/** Completes "a rate must be". */
export const RATE_FORM = 'such as 10/s, 100/m or 1000/h';

export interface Rate {
  readonly count: number;
  readonly periodMs: number;
  /** As it was written. */
  readonly text: string;
}

export function parseRate(text: string): Rate | undefined {
  const [, count, period = ''] = RATE.exec(text) ?? [];
  const periodMs = PERIOD_MS[period];
  return periodMs ? { count: Number(count), periodMs, text } : undefined;
}
