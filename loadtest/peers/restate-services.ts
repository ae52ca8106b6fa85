import { service, type Context } from '@restatedev/restate-sdk';

export interface Counting {
  readonly n: number;
  readonly steps: number;
}

export const tools = service({
  name: 'tools',
  handlers: { next: async (_: Context, n: number): Promise<number> => n + 1 },
});

export const counter = service({
  name: 'counter',
  handlers: {
    async byCalls(context: Context, { n, steps }: Counting): Promise<number> {
      for (let step = 0; step < steps; step++) n = await context.serviceClient(tools).next(n);
      return n;
    },
    async inProcess(context: Context, { n, steps }: Counting): Promise<number> {
      for (let step = 0; step < steps; step++) n = await context.run('next', () => n + 1);
      return n;
    },
  },
});
