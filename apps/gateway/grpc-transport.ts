import { BinaryReader } from '@bufbuild/protobuf/wire';
import { Server, ServerCredentials, type MethodDefinition } from '@grpc/grpc-js';
import { ReflectionService } from '@grpc/reflection';
import { ServerGrpc } from '@nestjs/microservices';
import type { HealthImplementation } from 'grpc-health-check';
import { descriptorSetBase64 } from '#lib/contracts/generated/descriptor-set.js';
import { AccessServiceDefinition } from '#lib/contracts/generated/premise/v1/access_service.js';
import { AdminServiceDefinition } from '#lib/contracts/generated/premise/v1/admin_service.js';
import { AskServiceDefinition } from '#lib/contracts/generated/premise/v1/ask_service.js';
import { BeliefServiceDefinition } from '#lib/contracts/generated/premise/v1/belief_service.js';
import { ChainServiceDefinition } from '#lib/contracts/generated/premise/v1/chain_service.js';
import { MemoryServiceDefinition } from '#lib/contracts/generated/premise/v1/memory_service.js';
import { OperationsServiceDefinition } from '#lib/contracts/generated/premise/v1/operations_service.js';
import { RunServiceDefinition } from '#lib/contracts/generated/premise/v1/run_service.js';
import { TriggerServiceDefinition } from '#lib/contracts/generated/premise/v1/trigger_service.js';
import { WorkerServiceDefinition } from '#lib/contracts/generated/premise/v1/worker_service.js';
import { encodeToBuffer, type GeneratedService } from '#lib/contracts/grpc.js';
import { limits } from '#lib/contracts/limits.js';
import { formatAddress, isLoopback } from '#lib/platform/address.js';
import { cannotListen } from '#lib/platform/ops-server.js';
import type { ServerCertificate } from '#lib/platform/server-certificate.js';
import { serverCredentials } from './grpc-credentials.js';

/** The services that the HTTP port has too. */
export const HTTP_SERVICES = [
  RunServiceDefinition,
  AskServiceDefinition,
  AdminServiceDefinition,
  TriggerServiceDefinition,
  MemoryServiceDefinition,
  BeliefServiceDefinition,
  ChainServiceDefinition,
  OperationsServiceDefinition,
  AccessServiceDefinition,
] as const;

/** The services of the public API. */
export const SERVICES = [...HTTP_SERVICES, WorkerServiceDefinition] as const;

const SHUTDOWN_GRACE_MS = 1_000;
/** A worker whose machine is gone stops counting as one after twice this. */
const KEEPALIVE_MS = 15_000;

export interface Listener {
  readonly host: string;
  readonly port: number;
  readonly certificate: ServerCertificate | undefined;
}

/** Nest's gRPC transport on the generated code, with reflection and health. It can tell which port it got. */
export class GrpcTransport extends ServerGrpc {
  address = '';
  /** For the gateway's own HTTP pages: on loopback and without TLS, and with every check. */
  innerAddress = '';

  constructor(
    private readonly listener: Listener,
    private readonly health: HealthImplementation,
  ) {
    super({
      package: 'premise.v1',
      packageDefinition: Object.fromEntries(SERVICES.map((service) => [service.fullName, definitionOf(service)])),
      gracefulShutdown: true,
      gracePeriod: SHUTDOWN_GRACE_MS,
    });
  }

  override async createClient(): Promise<Server> {
    const server = new Server({
      'grpc.max_receive_message_length': limits.requestBytes,
      'grpc.enable_channelz': 0,
      'grpc.keepalive_time_ms': KEEPALIVE_MS,
      'grpc.keepalive_timeout_ms': KEEPALIVE_MS,
    });
    this.health.addToServer(server);
    const described = { format: 'Protocol Buffer 3 DescriptorProto', fileDescriptorProtos: fileDescriptors() };
    new ReflectionService({ described } as never).addToServer(server);
    const { host, port, certificate } = this.listener;
    this.address = await bind(server, host, port, serverCredentials(certificate));
    this.innerAddress =
      certificate || !isLoopback(host)
        ? await bind(server, '127.0.0.1', 0, ServerCredentials.createInsecure())
        : this.address;
    return server;
  }
}

function bind(server: Server, host: string, port: number, credentials: ServerCredentials): Promise<string> {
  const wanted = formatAddress(host, port);
  return new Promise((resolve, reject) => {
    server.bindAsync(wanted, credentials, (error, bound) =>
      error ? reject(cannotListen('gRPC', wanted, error)) : resolve(formatAddress(host, bound)),
    );
  });
}

function definitionOf({ fullName, methods }: GeneratedService): Record<string, MethodDefinition<unknown, unknown>> {
  return Object.fromEntries(
    Object.values(methods).map(({ name, requestType, responseType, requestStream, responseStream }) => [
      name,
      {
        path: `/${fullName}/${name}`,
        requestStream,
        responseStream,
        requestSerialize: (request: unknown) => encodeToBuffer(requestType, request),
        requestDeserialize: (bytes: Buffer) => requestType.decode(bytes),
        responseSerialize: (response: unknown) => encodeToBuffer(responseType, response),
        responseDeserialize: (bytes: Buffer) => responseType.decode(bytes),
      },
    ]),
  );
}

/** A descriptor set is one repeated field of files. */
function fileDescriptors(): Buffer[] {
  const reader = new BinaryReader(Buffer.from(descriptorSetBase64, 'base64'));
  const files: Buffer[] = [];
  while (reader.pos < reader.len) {
    reader.tag();
    files.push(Buffer.from(reader.bytes()));
  }
  return files;
}
