import { Client as GrpcClient, Metadata, status, type ServiceError } from '@grpc/grpc-js';
import { encodeToBuffer, ERROR_CODE_TRAILER, type GeneratedMethod } from '#lib/contracts/grpc.js';
import { ChurnSet } from '#lib/platform/churn.js';
import { backoffMs, sleep, systemClock } from '#lib/platform/clock.js';
import { hasCode, PremiseError } from '#lib/platform/errors.js';
import { Endpoint, type ConnectionOptions } from './endpoint.js';

/** How long a server that has never answered is tried. */
const FIRST_CONTACT_MS = 3_000;
/** Without Premise's own trailer, these mean that the connection broke. */
const BROKEN = [status.UNAVAILABLE, status.CANCELLED, status.INTERNAL, status.DEADLINE_EXCEEDED];

export interface ChannelOptions {
  readonly onUnavailable?: (error: PremiseError) => void;
  /** How often an idle connection is tested, and how long the answer may take. */
  readonly keepaliveMs?: number;
  /** A channel to the same gateway, whose connection this one uses. */
  readonly over?: Channel;
}

/** A stream that goes both ways. */
export interface Duplex {
  /** Takes a request that is already encoded. */
  write(bytes: Buffer): void;
  /** Resolves with the reason. */
  readonly ended: Promise<PremiseError>;
}

/** A connection to a gateway, whose failures are PremiseErrors. */
export class Channel {
  readonly server: string;
  private readonly endpoint: Endpoint;
  private readonly grpc: GrpcClient;
  private readonly closing: AbortController;
  private readonly calls: ChurnSet<{ cancel(): void }>;
  private answered = false;

  constructor(
    connection: ConnectionOptions,
    private readonly options: ChannelOptions = {},
  ) {
    const { keepaliveMs = 30_000, over } = options;
    const { server, credentials, channelOptions, isLocal } = (this.endpoint = new Endpoint(connection));
    this.server = server;
    this.closing = over?.closing ?? new AbortController();
    this.calls = over?.calls ?? new ChurnSet();
    this.grpc =
      over?.grpc ??
      new GrpcClient(`dns:${server}`, credentials, {
        ...channelOptions,
        'grpc.max_receive_message_length': -1,
        'grpc.initial_reconnect_backoff_ms': 100,
        'grpc.max_reconnect_backoff_ms': 1_000,
        'grpc.keepalive_time_ms': keepaliveMs,
        'grpc.keepalive_timeout_ms': keepaliveMs,
        'grpc.enable_retries': 0,
        'grpc.enable_channelz': 0,
        'grpc.service_config_disable_resolution': 1,
        'grpc.enable_http_proxy': isLocal ? 0 : 1,
      });
  }

  /** One try. */
  async unary<Request, Response>(
    service: string,
    { name, requestType, responseType }: GeneratedMethod<Request, Response>,
    request: Request,
    signal?: AbortSignal,
    authorization?: string,
  ): Promise<Response> {
    const metadata = await this.prepare(signal, authorization);
    return new Promise((resolve, reject) => {
      const call = this.grpc.makeUnaryRequest(
        `/${service}/${name}`,
        (message: Request) => encodeToBuffer(requestType, message),
        (bytes) => responseType.decode(bytes),
        request,
        metadata,
        (error, response) => {
          untrack();
          if (error) return reject(this.errorOf(error));
          resolve(response as Response);
        },
      );
      const untrack = this.track(call, signal);
    });
  }

  /** One try. */
  async *stream<Request, Response>(
    service: string,
    { name, requestType, responseType }: GeneratedMethod<Request, Response>,
    request: Request,
    signal?: AbortSignal,
    authorization?: string,
  ): AsyncGenerator<Response> {
    const metadata = await this.prepare(signal, authorization);
    const call = this.grpc.makeServerStreamRequest(
      `/${service}/${name}`,
      (message: Request) => encodeToBuffer(requestType, message),
      (bytes) => responseType.decode(bytes),
      request,
      metadata,
    );
    const untrack = this.track(call, signal);
    try {
      yield* call as AsyncIterable<Response>;
    } catch (error) {
      throw this.errorOf(error as ServiceError);
    } finally {
      untrack();
      // Cancelling emits an error of its own.
      call.on('error', () => undefined).cancel();
    }
  }

  /** One try. */
  async duplex<Request, Response>(
    service: string,
    { name, responseType }: GeneratedMethod<Request, Response>,
    hear: (response: Response) => void,
  ): Promise<Duplex> {
    const metadata = await this.prepare();
    const decode = (bytes: Buffer): Response => responseType.decode(bytes);
    const call = this.grpc.makeBidiStreamRequest(`/${service}/${name}`, (bytes: Buffer) => bytes, decode, metadata);
    const untrack = this.track(call, undefined);
    const ended = new Promise<PremiseError>((resolve) => {
      call.on('data', hear).on('error', (error: ServiceError) => resolve(this.errorOf(error)));
      call.on('status', () => resolve(new PremiseError('unavailable', `the gateway at ${this.server} hung up`)));
    });
    return { write: (bytes) => void (this.calls.has(call) && call.write(bytes)), ended: ended.finally(untrack) };
  }

  /** Makes a function that waits before another try, or throws the failure if there is to be none. Patience runs from now. */
  retrier(patienceMs: number, signal?: AbortSignal): (error: unknown) => Promise<void> {
    let failures = 0;
    const giveUpAtMs = performance.now() + patienceMs;
    return async (error) => {
      signal?.throwIfAborted();
      const hopeless = !this.answered || this.closing.signal.aborted || performance.now() >= giveUpAtMs;
      // A wait for a run outlasts a quota too.
      const passing =
        PremiseError.from(error).retryable || (patienceMs === Infinity && hasCode(error, 'quota_exceeded'));
      if (hopeless || !passing) throw error;
      if (failures === 0) this.options.onUnavailable?.(PremiseError.from(error));
      await sleep(systemClock, backoffMs(systemClock, ++failures), signal);
    };
  }

  close(): void {
    if (this.options.over) return;
    this.closing.abort();
    for (const call of this.calls) call.cancel();
    this.grpc.close();
  }

  private async prepare(signal?: AbortSignal, given?: string): Promise<Metadata> {
    if (!this.answered && !this.closing.signal.aborted) {
      await new Promise<void>((resolve, reject) => {
        this.grpc.waitForReady(Date.now() + FIRST_CONTACT_MS, (error) => (error ? reject(error) : resolve()));
      }).catch(async () => {
        throw new PremiseError('unavailable', await this.endpoint.explainSilence());
      });
      this.answered = true;
    }
    const metadata = new Metadata();
    const authorization = given ?? (await this.endpoint.authorization());
    if (authorization) metadata.set('authorization', authorization);
    signal?.throwIfAborted();
    if (this.closing.signal.aborted) throw new PremiseError('unavailable', 'the client is closed');
    return metadata;
  }

  private track(call: { cancel(): void }, signal: AbortSignal | undefined): () => void {
    const cancel = (): void => call.cancel();
    this.calls.add(call);
    signal?.addEventListener('abort', cancel);
    return () => {
      this.calls.delete(call);
      signal?.removeEventListener('abort', cancel);
    };
  }

  private errorOf(error: ServiceError): PremiseError {
    const [code] = error.metadata.get(ERROR_CODE_TRAILER);
    if (code) return PremiseError.fromWire(String(code), error.details);
    const options = { cause: error };
    if (error.code === status.RESOURCE_EXHAUSTED) return new PremiseError('limit_exceeded', error.details, options);
    if (BROKEN.includes(error.code)) {
      return new PremiseError('unavailable', `lost the gateway at ${this.server}: ${error.details}`, options);
    }
    return new PremiseError(
      'internal',
      `${this.server} did not answer as a Premise gateway: ${error.details}`,
      options,
    );
  }
}

/** What a client needs of a channel. The test kit has one of its own. */
export type Transport = Pick<Channel, 'server' | 'unary' | 'stream' | 'retrier' | 'close'>;
