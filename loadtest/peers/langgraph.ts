// A chain of nodes in the client's own process, with a checkpoint in Postgres before each next node.
import { randomUUID } from 'node:crypto';
import { Annotation, END, START, StateGraph } from '@langchain/langgraph';
import { PostgresSaver } from '@langchain/langgraph-checkpoint-postgres';
import type { Peer } from './host.js';

const State = Annotation.Root({ n: Annotation<number> });

export const start: Peer = async (host) => {
  const checkpointer = PostgresSaver.fromConnString(await host.postgres());
  await checkpointer.setup();
  const next = ({ n }: typeof State.State): typeof State.Update => ({ n: n + 1 });
  const graph = new StateGraph(State)
    .addSequence(Array.from({ length: host.steps }, (_, index): [string, typeof next] => [`s${index}`, next]))
    .addEdge(START, 's0')
    .addEdge(`s${host.steps - 1}`, END)
    .compile({ checkpointer });
  // By default a checkpoint is written while the next node runs.
  const options = { durability: 'sync', recursionLimit: host.steps + 1 } as const;
  return async (n) => (await graph.invoke({ n }, { ...options, configurable: { thread_id: randomUUID() } })).n;
};
