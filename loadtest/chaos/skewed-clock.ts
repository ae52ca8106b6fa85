// Loaded first in each service. At SIGUSR2 its wall clock jumps to the offset, in milliseconds, in the file CLOCK_FILE.
import { readFileSync } from 'node:fs';

const realNow = Date.now;
let offsetMs = 0;

process.on('SIGUSR2', () => (offsetMs = Number(readFileSync(process.env.CLOCK_FILE ?? '', 'utf8'))));
Date.now = () => realNow() + offsetMs;
globalThis.Date = new Proxy(Date, {
  construct: (target, given, made) => Reflect.construct(target, given.length > 0 ? given : [Date.now()], made) as Date,
});
