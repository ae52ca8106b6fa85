import { randomUUID } from 'node:crypto';
import type { IncomingMessage } from 'node:http';
import { Counter } from 'prom-client';
import { DeliveryStatus } from '#lib/contracts/generated/premise/v1/trigger_calls.js';
import { limits, NAME_PATTERN, TENANT_PATTERN } from '#lib/contracts/limits.js';
import { managerMethods } from '#lib/contracts/manager-methods.js';
import { DEFAULT_TENANT } from '#lib/contracts/methods.js';
import type { BusClient } from '#lib/log/bus/bus-client.js';
import { PremiseError } from '#lib/platform/errors.js';
import type { Logger } from '#lib/platform/logger.js';
import type { Page, Pages } from '#lib/platform/ops-server.js';
import { errorPage, jsonPage, RETRY_AFTER } from './http/json-pages.js';
import { readBody } from './http/request-body.js';
import { ManagerClient } from './manager-client.js';

const PATH = /^(?:\/tenants\/([^/?]*))?\/triggers\/([^/?]*)\/?(?:\?|$)/;

const deliveries = new Counter({
  name: 'premise_webhook_deliveries_total',
  help: 'Deliveries to triggers, by their status or error code.',
  labelNames: ['outcome'] as const,
});

/** Serves `POST [/tenants/TENANT]/triggers/NAME`. The manager checks the sender, since only it can read the secret. */
export function webhookPages(manager: BusClient, logger: Logger): Pages {
  return async (request) => {
    const [, tenant = DEFAULT_TENANT, name] = PATH.exec(request.url ?? '') ?? [];
    if (name === undefined) return undefined;
    if (request.method !== 'POST') return errorPage(new PremiseError('usage', 'use POST'), 405, { allow: 'POST' });
    try {
      return await deliver(new ManagerClient(manager, tenant), name, request);
    } catch (thrown) {
      const error = PremiseError.from(thrown);
      if (error.kind === 'internal') logger.error({ trigger: name, cause: error.message }, 'a delivery failed');
      deliveries.inc({ outcome: error.code });
      return errorPage(error);
    }
  };
}

async function deliver(manager: ManagerClient, name: string, request: IncomingMessage): Promise<Page> {
  if (!NAME_PATTERN.test(name) || !TENANT_PATTERN.test(manager.tenant))
    throw new PremiseError('not_found', 'there is no trigger with that name');
  const headers = Object.fromEntries(Object.entries(request.headers).map(([key, value]) => [key, String(value)]));
  const delivery = { headers, body: await readBody(request, limits.webhookBodyBytes), requestId: randomUUID() };
  const receipt = await manager.toTrigger(managerMethods.deliver, name, delivery, true);
  const status = DeliveryStatus[receipt.status].toLowerCase();
  deliveries.inc({ outcome: status });
  const body = JSON.stringify({ status, runId: receipt.runId || null });
  if (receipt.status === DeliveryStatus.OVERLOADED) return jsonPage(429, body, RETRY_AFTER);
  return jsonPage(receipt.status === DeliveryStatus.FIRED ? 202 : 200, body);
}
