import { citedMethods, citerMethods } from './chain-methods.js';
import * as asks from './generated/premise/v1/ask_service.js';
import * as keys from './generated/premise/v1/effect_key.js';
import { EndedRunsPage, EndedRunsRequest } from './generated/premise/v1/feeds.js';
import {
  ErasedRun,
  ForkSeed,
  OpenRuns,
  OpenRunsQuery,
  ProgressPage,
  RunGoal,
  SubjectQuery,
  SubjectRuns,
} from './generated/premise/v1/manager.js';
import * as operations from './generated/premise/v1/operations_service.js';
import * as runs from './generated/premise/v1/run_service.js';
import { Delivery, DeliveryReceipt, TriggerQuery } from './generated/premise/v1/trigger_calls.js';
import * as triggers from './generated/premise/v1/trigger_service.js';
import { WorkerReply, WorkerRequest } from './generated/premise/v1/worker.js';
import { method } from './methods.js';

/** What the manager answers. */
export const managerMethods = {
  ...citedMethods,
  ...citerMethods,
  // Sent to a run's owner.
  submit: method('submit', runs.SubmitRunRequest, runs.SubmitRunResponse),
  get: method('get', runs.GetRunRequest, runs.GetRunResponse),
  progress: method('progress', runs.WatchRunRequest, ProgressPage),
  cancel: method('cancel', runs.CancelRunRequest, runs.CancelRunResponse),
  settle: method('settle', runs.SettleStepRequest, runs.SettleStepResponse),
  observe: method('observe', runs.SendObservationRequest, runs.SendObservationResponse),
  fork: method('fork', runs.ForkRunRequest, runs.ForkRunResponse),
  forkSeed: method('forkSeed', runs.ForkRunRequest, ForkSeed),
  getGoal: method('getGoal', runs.GetRunRequest, RunGoal),
  getPlan: method('getPlan', runs.GetPlanRequest, runs.GetPlanResponse),
  listWorkOrders: method('listWorkOrders', runs.ListWorkOrdersRequest, runs.ListWorkOrdersResponse),
  getWorkOrder: method('getWorkOrder', runs.GetWorkOrderRequest, runs.GetWorkOrderResponse),
  getCall: method('getCall', runs.GetCallRequest, runs.GetCallResponse),
  getAsk: method('getAsk', asks.GetAskRequest, asks.GetAskResponse),
  answerAsk: method('answerAsk', asks.AnswerAskRequest, asks.AnswerAskResponse),
  eraseRun: method('eraseRun', runs.CancelRunRequest, ErasedRun),
  submitHeld: method('submitHeld', runs.SubmitRunRequest, runs.SubmitRunResponse),
  retryRun: method('retryRun', operations.RetryStuckRequest, operations.RetryStuckResponse),
  discardRun: method('discardRun', runs.CancelRunRequest, ErasedRun),
  // Or to a trigger's.
  releaseHeld: method('releaseHeld', operations.ReleaseHeldRequest, operations.ReleaseHeldResponse),
  work: method('work', WorkerRequest, WorkerReply),
  // Sent to an effect key's owner.
  claimKey: method('claimKey', keys.ClaimKeyRequest, keys.ClaimKeyResponse),
  recordKey: method('recordKey', keys.RecordKeyRequest, keys.RecordKeyResponse),
  releaseKey: method('releaseKey', keys.ReleaseKeyRequest, keys.ReleaseKeyResponse),
  recordLostKey: method('recordLostKey', operations.RecordEffectKeyRequest, operations.RecordEffectKeyResponse),
  // Sent to a trigger's owner.
  putTrigger: method('putTrigger', triggers.PutTriggerRequest, triggers.PutTriggerResponse),
  getTrigger: method('getTrigger', triggers.GetTriggerRequest, triggers.GetTriggerResponse),
  pauseTrigger: method('pauseTrigger', triggers.PauseTriggerRequest, triggers.PauseTriggerResponse),
  deleteTrigger: method('deleteTrigger', triggers.DeleteTriggerRequest, triggers.DeleteTriggerResponse),
  deliver: method('deliver', Delivery, DeliveryReceipt),
  // Sent to a partition's owner.
  endedRuns: method('endedRuns', EndedRunsRequest, EndedRunsPage),
  listStuck: method('listStuck', operations.ListStuckRequest, operations.ListStuckResponse),
  // Sent to any replica.
  list: method('list', runs.ListRunsRequest, runs.ListRunsResponse),
  countOpenRuns: method('countOpenRuns', OpenRunsQuery, OpenRuns),
  listAsks: method('listAsks', asks.ListAsksRequest, asks.ListAsksResponse),
  listTriggers: method('listTriggers', TriggerQuery, triggers.ListTriggersResponse),
  runsOfSubject: method('runsOfSubject', SubjectQuery, SubjectRuns),
  eraseOutsideRuns: method('eraseOutsideRuns', SubjectQuery, ErasedRun),
};
