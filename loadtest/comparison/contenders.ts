export interface Contender {
  readonly name: string;
  /** Whether each step is handed to another process. */
  readonly delegates: boolean;
  /** Its module in loadtest/peers, and the package whose version is reported. Premise has neither. */
  readonly peer?: { readonly module: string; readonly package: string };
}

const restate = { module: 'restate', package: '@restatedev/restate-server' };
const dbos = { module: 'dbos', package: '@dbos-inc/dbos-sdk' };

export const CONTENDERS: readonly Contender[] = [
  { name: 'premise', delegates: true },
  { name: 'restate-calls', delegates: true, peer: restate },
  { name: 'dbos-queued', delegates: true, peer: dbos },
  { name: 'temporal', delegates: true, peer: { module: 'temporal', package: '@temporalio/worker' } },
  { name: 'restate-in-process', delegates: false, peer: restate },
  { name: 'dbos-in-process', delegates: false, peer: dbos },
  { name: 'langgraph', delegates: false, peer: { module: 'langgraph', package: '@langchain/langgraph' } },
];
