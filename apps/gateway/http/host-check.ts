import type { IncomingHttpHeaders } from 'node:http';

const LOOPBACK = ['localhost', '127.0.0.1', '[::1]'];
const REMEDY = "The gateway's PREMISE_HTTP_HOSTS lists the names it allows";

/**
 * Why a request may not be served, if its Host or Origin is neither loopback nor one of `hosts`.
 * A web page could otherwise reach a gateway on its visitor's machine, by a name that it points there.
 */
export function foreignHostProblem(
  { host = '', origin }: IncomingHttpHeaders,
  hosts: readonly string[],
): string | undefined {
  const allowed = [...LOOPBACK, ...hosts];
  const isAllowed = /^[\w.:[\]-]+$/.test(host) && allowed.includes(hostNameOf(`http://${host}`));
  return isAllowed ? originProblem(origin, allowed) : `Invalid Host: ${host}. ${REMEDY}`;
}

/** Where each request needs a credential, which a page cannot borrow, any Host will do, and so will its own pages. */
export function foreignOriginProblem(
  { host = '', origin }: IncomingHttpHeaders,
  hosts: readonly string[],
): string | undefined {
  return originProblem(origin, [...hosts, hostNameOf(`http://${host}`)]);
}

function originProblem(origin: string | undefined, allowed: readonly string[]): string | undefined {
  if (!origin || (hostNameOf(origin) && allowed.includes(hostNameOf(origin)))) return undefined;
  return `Invalid Origin: ${origin}. ${REMEDY}`;
}

function hostNameOf(url: string): string {
  return URL.canParse(url) ? new URL(url).hostname : '';
}
