/** Where a gateway listens unless it is told otherwise. */
export const DEFAULT_GRPC_PORT = 7440;

/** Each service has its own, so that all of them can run on one host. */
export const DEFAULT_HTTP_PORTS = { gateway: 7441, manager: 7442, worker: 7443, memory: 7444, belief: 7445 } as const;

/** `host:port`, with brackets around an IPv6 address. */
export function formatAddress(host: string, port: number): string {
  return host.includes(':') ? `[${host}]:${port}` : `${host}:${port}`;
}

/** Whether only this machine can reach a host, which is a name or an address. */
export function isLoopback(host: string): boolean {
  return /^(?:localhost|127(?:\.\d{1,3}){3}|::1|\[::1\])$/i.test(host);
}
