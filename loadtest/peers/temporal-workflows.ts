import { proxyActivities } from '@temporalio/workflow';

export interface Activities {
  next(n: number): Promise<number>;
}

const { next } = proxyActivities<Activities>({ startToCloseTimeout: '1 minute' });

export async function count(n: number, steps: number): Promise<number> {
  for (let step = 0; step < steps; step++) n = await next(n);
  return n;
}
