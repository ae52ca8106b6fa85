import { once } from 'node:events';
import { connect, createServer, type AddressInfo, type Socket } from 'node:net';

/** One case's way to the gateway, which it can cut. */
export class Line {
  private readonly sockets = new Set<Socket>();
  private isCut = false;
  private readonly listener = createServer({ noDelay: true }, (near) => {
    if (this.isCut) return void near.destroy();
    const far = connect({ port: this.port, host: '127.0.0.1', noDelay: true });
    for (const [socket, other] of [
      [near, far],
      [far, near],
    ] as const) {
      this.sockets.add(socket);
      socket.on('error', () => undefined).on('close', () => other.destroy());
      socket.pipe(other);
    }
  });

  private constructor(private readonly port: number) {}

  static async to(server: string): Promise<Line> {
    const line = new Line(Number(server.split(':')[1]));
    await once(line.listener.listen(0, '127.0.0.1'), 'listening');
    return line;
  }

  get server(): string {
    return `127.0.0.1:${(this.listener.address() as AddressInfo).port}`;
  }

  set cut(isCut: boolean) {
    this.isCut = isCut;
    if (isCut) for (const socket of this.sockets) socket.destroy();
  }

  close(): void {
    this.cut = true;
    this.listener.close();
  }
}
