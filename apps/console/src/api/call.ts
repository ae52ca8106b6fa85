import { authorization } from './credential';
import { ROUTES, type Methods } from './generated';
import { readAnswer, writeRequest } from './json-text';

export type Method = keyof Methods;
export type RequestOf<M extends Method> = Methods[M]['request'];
export type ResponseOf<M extends Method> = Methods[M]['response'];

/** A failure with one of the API's stable codes. */
export class ApiError extends Error {
  constructor(
    readonly code: string,
    message: string,
  ) {
    super(message);
  }
}

export function hasCode(error: unknown, code: string): boolean {
  return error instanceof ApiError && error.code === code;
}

export async function call<M extends Method>(
  method: M,
  request: RequestOf<M>,
  signal?: AbortSignal,
): Promise<ResponseOf<M>> {
  const { path, places } = ROUTES[method];
  const lost = (): never => {
    signal?.throwIfAborted();
    throw new ApiError('unavailable', 'the gateway does not answer');
  };
  const sent = {
    method: 'POST',
    headers: { 'content-type': 'application/json', ...authorization() },
    body: writeRequest(request),
    signal,
  };
  const response = await fetch(path, sent).catch(lost);
  const text = await response.text().catch(lost);
  if (response.ok) return readAnswer(text, places) as ResponseOf<M>;
  if (!response.headers.get('content-type')?.includes('json')) {
    // A gateway that is starting, or a proxy in front of it.
    throw new ApiError(response.status > 500 ? 'unavailable' : 'internal', `the server answered ${response.status}`);
  }
  const { error } = JSON.parse(text) as { error: { code: string; message: string } };
  throw new ApiError(error.code, error.message);
}

/** Every page of a list, or its first ones. */
export async function allPages<Page extends { nextPageToken: string }>(
  read: (pageToken: string) => Promise<Page>,
  most: number = Infinity,
): Promise<Page[]> {
  const pages: Page[] = [];
  do pages.push(await read(pages.at(-1)?.nextPageToken ?? ''));
  while (pages.at(-1)?.nextPageToken && pages.length < most);
  return pages;
}
