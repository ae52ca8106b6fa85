import type { ServerUnaryCall } from '@grpc/grpc-js';
import { Controller, Inject } from '@nestjs/common';
import { GrpcMethod, Payload } from '@nestjs/microservices';
import type {
  ListAgentsResponse,
  RebuildResponse,
  RemoveAgentRequest,
  RemoveAgentResponse,
} from '#lib/contracts/generated/premise/v1/admin_service.js';
import { ContractKind } from '#lib/contracts/generated/premise/v1/worker.js';
import { HOLD_MS, logMethods } from '#lib/contracts/methods.js';
import { utf8 } from '#lib/contracts/text.js';
import type { BusClient } from '#lib/log/bus/bus-client.js';
import { callMethod, headsOf } from '#lib/log/bus/caller.js';
import { ContractRegistry } from '#lib/log/contract-registry.js';
import { PremiseError } from '#lib/platform/errors.js';
import { From, type Caller } from './access/caller.js';
import { GrpcCall } from './grpc-call.js';
import { PATIENCE_MS } from './manager-client.js';
import { AgentRules, checked } from './request-rules.js';

@Controller()
export class AdminController {
  constructor(@Inject(ContractRegistry) private readonly registry: ContractRegistry) {}

  /** It waits for as long as the client does. A rebuild goes on by itself if the client leaves. */
  @GrpcMethod('AdminService')
  async rebuild(@GrpcCall() call: ServerUnaryCall<unknown, unknown>, @From() caller: Caller): Promise<RebuildResponse> {
    const left = new AbortController();
    call.once('cancelled', () => left.abort());
    const buses = [caller.manager.bus];
    for (const { bus } of [caller.memory, caller.beliefs]) if (await bus.hasStarted()) buses.push(bus);
    const rebuilt = await Promise.all(buses.map((bus) => this.rebuildOne(bus, caller.tenant, left.signal)));
    const total = (of: keyof RebuildResponse): number => rebuilt.reduce((sum, each) => sum + each[of], 0);
    return { partitions: total('partitions'), events: total('events') };
  }

  @GrpcMethod('AdminService')
  async listAgents(@From() caller: Caller): Promise<ListAgentsResponse> {
    this.registry.forget();
    const contracts = [...(await this.registry.catalog(caller.tenant)).values()];
    const agents = contracts.map((contract) => ({
      ...contract,
      kind: ContractKind[contract.kind].toLowerCase(),
      inputSchemaJson: utf8(contract.inputSchema),
      outputSchemaJson: utf8(contract.outputSchema),
    }));
    return { agents: agents.sort((a, b) => (a.name < b.name ? -1 : 1)) };
  }

  @GrpcMethod('AdminService')
  async removeAgent(
    @Payload(checked(AgentRules)) { name }: RemoveAgentRequest,
    @From() { tenant }: Caller,
  ): Promise<RemoveAgentResponse> {
    if (await this.registry.remove(tenant, name)) return {};
    throw new PremiseError('not_found', `no worker of the tenant ${tenant} has offered "${name}" through a gateway`);
  }

  private async rebuildOne(bus: BusClient, tenant: string, signal: AbortSignal): Promise<RebuildResponse> {
    const options = { patienceMs: PATIENCE_MS, holdMs: HOLD_MS };
    const patient = { ...options, patienceMs: Infinity, signal };
    await callMethod(bus, logMethods.beginRebuild, { tenant }, {}, options);
    await callMethod(bus, logMethods.rebuilt, { tenant }, {}, patient);
    const positions = await headsOf(bus, tenant, patient);
    return callMethod(bus, logMethods.projected, { tenant }, { positions }, patient);
  }
}
