import { Inject, Injectable, Module } from '@nestjs/common';
import { Client } from 'premise';
import { PremiseModule, PremiseTool } from 'premise/nest';
import { z } from 'zod';

const claim = z.object({ order: z.string(), amount: z.number().default(10) });

@Injectable()
export class Refunds {
  constructor(@Inject(Client) private readonly premise: Client) {}

  @PremiseTool({ name: 'shop.refund', input: claim, effect: true, approval: 'args.amount > 50' })
  refund({ order, amount }: z.output<typeof claim>) {
    return `refunded ${amount} for ${order}`;
  }

  request(order: string) {
    return this.premise.run({ agent: 'shop.refund', input: { order }, key: `refund-${order}` });
  }
}

@Module({ imports: [PremiseModule.forRoot({})], providers: [Refunds] })
export class ShopModule {}
