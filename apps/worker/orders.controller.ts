import { Controller, Inject } from '@nestjs/common';
import { Ctx, MessagePattern, Payload } from '@nestjs/microservices';
import type { Served } from '#lib/sdk/worker/catalog.js';
import type { DeliveredOffer } from '#lib/sdk/worker/link.js';
import { Worker, type Outcome } from '#lib/sdk/worker/worker.js';
import { WORK_ORDER } from './jetstream-transport.js';

@Controller()
export class OrdersController {
  constructor(@Inject(Worker) private readonly worker: Worker) {}

  @MessagePattern(WORK_ORDER)
  take(@Payload() delivered: DeliveredOffer, @Ctx() served: Served): Promise<Outcome> {
    return this.worker.take(served, delivered);
  }
}
