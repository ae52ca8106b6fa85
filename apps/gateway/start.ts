import { APP_GUARD } from '@nestjs/core';
import { HealthImplementation } from 'grpc-health-check';
import { connectBuses } from '#lib/chain/services.js';
import { ContractRegistry } from '#lib/log/contract-registry.js';
import { Nats, untilReachable } from '#lib/log/jetstream/connection.js';
import { WorkQueue } from '#lib/log/work-queue.js';
import { startMicroservice } from '#lib/platform/nest.js';
import { serverCertificate } from '#lib/platform/server-certificate.js';
import { Teardown, type Service, type ServiceOptions } from '#lib/platform/service.js';
import { AccessController } from './access/access.controller.js';
import { ApiKeys } from './access/api-keys.js';
import { AccessGuard } from './access/caller.js';
import { readQuotas } from './access/quotas-file.js';
import { Quotas } from './access/quotas.js';
import { startAccess } from './access/start-access.js';
import { AdminController } from './admin.controller.js';
import { AsksController } from './asks.controller.js';
import { BeliefController } from './belief.controller.js';
import { ChainController } from './chain.controller.js';
import { loadGatewayConfig } from './config.js';
import { toGrpcError } from './grpc-errors.js';
import { GrpcTransport, SERVICES } from './grpc-transport.js';
import { httpPages } from './http-pages.js';
import { MemoryController } from './memory.controller.js';
import { OperationsController } from './operations.controller.js';
import { RunsController } from './runs.controller.js';
import { TriggersController } from './triggers.controller.js';
import { LaneCount } from './workers/lane-count.js';
import { WorkerSessions } from './workers/worker-sessions.js';
import { WorkerController } from './workers/worker.controller.js';

const HEALTH_REFRESH_MS = 500;

const CONTROLLERS = [
  RunsController,
  AsksController,
  AdminController,
  TriggersController,
  MemoryController,
  BeliefController,
  ChainController,
  OperationsController,
  WorkerController,
  AccessController,
];

class GatewayModule {}

export interface Gateway extends Service {
  /** The `host:port` of its gRPC server. */
  readonly address: string;
}

/** Starts a gateway. It waits for NATS, and holds no state. */
export function startGateway({ env, logger, signal }: ServiceOptions): Promise<Gateway> {
  return Teardown.around(async (teardown) => {
    const config = loadGatewayConfig(env);
    const certificate = serverCertificate(env);
    const quotas = new Quotas(config.quotasFile ? await readQuotas(config.quotasFile) : new Map());
    const nats = await Nats.connect({ ...config.nats, name: 'premise-gateway', logger, signal });
    teardown.add(() => nats.close());
    const registry = new ContractRegistry(nats);
    teardown.add(await untilReachable('JetStream', nats.options, () => registry.follow()));
    const { keys, authenticator } = await startAccess(config, nats, teardown);
    const buses = connectBuses(nats, teardown);
    const workers = new WorkerSessions(
      { queue: new WorkQueue(nats), registry, laneCount: new LaneCount(), logger },
      quotas,
    );

    const health = new HealthImplementation();
    let serving: boolean | undefined;
    const report = (now: boolean): void => {
      if (now === serving) return;
      serving = now;
      for (const name of ['', ...SERVICES.map(({ fullName }) => fullName)]) {
        health.setStatus(name, now ? 'SERVING' : 'NOT_SERVING');
      }
    };
    report(true);
    const transport = new GrpcTransport({ host: config.host, port: config.grpcPort, certificate }, health);
    const app = await startMicroservice({
      module: {
        module: GatewayModule,
        controllers: CONTROLLERS,
        providers: [
          { provide: APP_GUARD, useValue: new AccessGuard(authenticator, quotas, buses) },
          { provide: ApiKeys, useValue: keys },
          { provide: Quotas, useValue: quotas },
          { provide: WorkerSessions, useValue: workers },
          { provide: ContractRegistry, useValue: registry },
        ],
      },
      transport,
      logger,
      mapError: (error) => toGrpcError(error, logger),
    });
    teardown.add(() => app.close());
    teardown.add(() => workers.close());
    const refresh = setInterval(() => report(nats.connected), HEALTH_REFRESH_MS);
    teardown.add(() => {
      clearInterval(refresh);
      report(false);
    });
    const http = httpPages({ server: transport.innerAddress, config, authenticator, manager: buses.manager, logger });
    teardown.add(() => http.close());
    logger.info({ grpc: transport.address, tls: Boolean(certificate), auth: authenticator.required }, 'listening');
    return {
      address: transport.address,
      pages: http.serve,
      ready: () => Promise.resolve(nats.connected),
    };
  });
}
