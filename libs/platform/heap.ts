import { setFlagsFromString } from 'node:v8';

// Settings of V8's collector. A flag on Node's own command line wins.

/** For a process that holds many runs in bursts. */
export function limitHeapGrowth(): void {
  // Left alone, V8 collects at four times what is live, and a process that then falls idle keeps that garbage.
  setUnlessGiven(/^--heap[-_]growing[-_]percent/, '--heap-growing-percent=30');
}

/** For a process whose objects mostly live as long as a run. */
export function allocateYoung(): void {
  // Left alone, V8 sees a burst of runs outlive one collection, and puts every later run straight in the old generation.
  setUnlessGiven(/allocation[-_]site[-_]pretenuring/, '--no-allocation-site-pretenuring');
}

function setUnlessGiven(given: RegExp, flag: string): void {
  if (!process.execArgv.some((argument) => given.test(argument))) setFlagsFromString(flag);
}
