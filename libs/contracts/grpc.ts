import { encode, type Codec } from './codec.js';

/** The trailer in which a failed call carries its stable code. */
export const ERROR_CODE_TRAILER = 'premise-error-code';

/** A service, as the generated code describes it. */
export interface GeneratedService {
  readonly fullName: string;
  readonly methods: Readonly<Record<string, GeneratedMethod<unknown, unknown>>>;
}

export interface GeneratedMethod<Request, Response> {
  readonly name: string;
  readonly requestType: Codec<Request> & { fromPartial(fields: object): Request };
  readonly responseType: Codec<Response>;
  readonly requestStream: boolean;
  readonly responseStream: boolean;
}

/** A message as the Buffer that gRPC wants, without a copy. */
export function encodeToBuffer<Message>(codec: Codec<Message>, message: Message): Buffer {
  const bytes = encode(codec, message);
  return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength);
}
