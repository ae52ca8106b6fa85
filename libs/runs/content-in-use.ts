import type { ContentId } from '#lib/contracts/decision.js';
import { isLive } from './queries.js';
import type { Frame, RunState } from './state.js';

/** The content that decisions and views may read. An ended run's files are not among it. */
export function* contentInUse(state: RunState): Iterable<ContentId> {
  const { started } = state;
  if (started)
    yield* [started.fileNamesContent, started.heritageContent, ...(isLive(state) ? started.fileContents : [])];
  for (const frame of [state.root, ...state.children]) yield* contentOfFrame(frame);
  for (const order of state.orders.values()) {
    yield* [order.inputContent, order.rejectedContent, order.cause?.detailContent ?? 0, ...order.calls.values()];
    for (const { inputContent } of order.heldCalls.values()) yield inputContent;
    for (const { fingerprintContent } of order.awaits.values()) yield fingerprintContent;
  }
  for (const { inputContent, outputContent, undoFailure, order, status } of state.effects.values()) {
    yield* [inputContent, outputContent, undoFailure?.detailContent ?? 0];
    if (status === 'unknown') yield order.cause?.detailContent ?? 0;
  }
  for (const { inputContent, textContent, schemaContent, defaultContent, closed } of state.asks) {
    yield* [inputContent, textContent, schemaContent, defaultContent];
    if (closed) yield* [closed.answerContent, closed.byContent, closed.reasonContent];
  }
  for (const { inputContent } of state.held ?? []) yield inputContent;
  for (const { undoRetry } of state.undoFailed) yield undoRetry?.inputContent ?? 0;
  for (const { outputContent } of state.keys.values()) yield outputContent;
  yield* state.observations.values();
}

function* contentOfFrame({ inputContent, closing, ended, plans, steps }: Frame): Iterable<ContentId> {
  yield* [
    inputContent,
    closing?.cause?.detailContent ?? 0,
    ended?.cause?.detailContent ?? 0,
    ended?.resultContent ?? 0,
  ];
  for (const plan of plans) {
    yield* [plan.sourceContent, plan.contractsContent, plan.observationContent, plan.cause?.detailContent ?? 0];
  }
  for (const { outputs, evidence, proposals, items, cause, handoffs } of steps.values()) {
    yield* [...outputs, ...evidence, ...proposals, items?.content, cause?.detailContent].map((id) => id ?? 0);
    for (const receipt of handoffs) yield* [receipt.inputContent, receipt.noteContent];
  }
}
