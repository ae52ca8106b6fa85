import { PlanStatus, RunStatus, StepStatus } from '#lib/contracts/generated/premise/v1/run.js';
import type { RunEvent } from '#lib/contracts/generated/premise/v1/run_events.js';
import { activePlan, known, resultKey } from '../queries.js';
import { NEVER, type Order, type RunState } from '../state.js';
import { recordUsage, reserve } from './accounts.js';
import { askOf, closeAsk, openAsk } from './asks.js';
import {
  adoptEffect,
  answerKey,
  effectOf,
  endCompensation,
  endCompensationRetry,
  grantEffect,
  letGoOfKey,
  settleEffect,
  tellKey,
  wantKey,
} from './effects.js';
import { endFrame, startChild, startRun } from './frames.js';
import { acceptWork, endAttempt, handOff, openOrder, recordCall, resumeWork, withdrawWork } from './orders.js';
import { adoptPlan, concludeStep, endPlan, endStep, expandStep, stepOf } from './plans.js';
import { citePremises, flagEffects, notePremises, readPremises, watchPremises } from './premises.js';

const ENDINGS = { stepSkipped: StepStatus.SKIPPED, stepFailed: StepStatus.FAILED, stepDenied: StepStatus.DENIED };

/** Applies one event, in place. It reads no content and makes no judgement. */
export function evolve(state: RunState, { event, versions, child }: RunEvent, timeMs: number): RunState {
  const { $case, value } = known(event, 'such kind of event');
  const orderOf = ({ order }: { order: number }): Order => known(state.orders.get(order), 'such open order');
  if ($case === 'childStarted') {
    startChild(state, orderOf(value), child, value, timeMs);
    return state;
  }
  const frame = child === '' ? state.root : known(state.byPath.get(child), 'such child');
  switch ($case) {
    case 'runStarted':
      startRun(state, value, timeMs);
      break;
    case 'planAdopted':
      adoptPlan(frame, value, versions);
      break;
    case 'assumptionChecked':
      known(activePlan(frame), 'active plan').assumptions.set(value.name, value.status);
      break;
    case 'observationReceived':
      state.observations.set(value.name, value.valueContent);
      break;
    case 'premisesNoted':
      notePremises(state, value);
      break;
    case 'premisesRead':
      readPremises(state, value);
      break;
    case 'premisesWatched':
      watchPremises(frame, value);
      break;
    case 'premisesCited':
      citePremises(orderOf(value), value);
      break;
    case 'effectsFlagged':
      flagEffects(state, value);
      break;
    case 'resultWatched':
      state.citedResults.set(resultKey(value), value);
      break;
    case 'resultWithdrawn':
      state.citedResults.delete(resultKey(value));
      state.untold.push(value.path);
      break;
    case 'withdrawalsAnnounced':
      state.untold.splice(0, value.count);
      break;
    case 'planSuperseded':
      endPlan(frame, PlanStatus.SUPERSEDED, value);
      break;
    case 'stepExpanded':
      expandStep(frame, value);
      break;
    case 'stepConcluded':
      concludeStep(frame, value);
      break;
    case 'stepSkipped':
    case 'stepFailed':
    case 'stepDenied':
      endStep(frame, stepOf(frame, value), ENDINGS[$case], value.cause);
      break;
    case 'workOrdered':
      openOrder(state, frame, value, timeMs);
      break;
    case 'workHeld': {
      const order = orderOf(value);
      order.waitsFor = value.reason;
      if (order.dueAtMs <= timeMs) order.dueAtMs = 0;
      break;
    }
    case 'resourcesTaken':
      orderOf(value).holdsResources = true;
      break;
    case 'workClaimed':
      Object.assign(orderOf(value), {
        phase: 'claimed',
        holder: value.holder,
        dueAtMs: value.timeoutAtMs,
        news: false,
      });
      break;
    case 'callRecorded':
      recordCall(orderOf(value), value);
      if (value.refused) state.forbiddenCalls++;
      break;
    case 'textStreamed':
      break;
    case 'callHeld':
      useCall(orderOf(value), value).heldCalls.set(value.call, value);
      break;
    case 'awaitBegan':
      useCall(orderOf(value), value).awaits.set(value.call, value);
      break;
    case 'attemptEnded':
      endAttempt(state, orderOf(value), value, timeMs);
      break;
    case 'handedOff':
      handOff(orderOf(value), value);
      break;
    case 'workResumed':
      resumeWork(orderOf(value), value);
      break;
    case 'workAccepted':
      acceptWork(state, orderOf(value), value, timeMs);
      break;
    case 'workWithdrawn':
      withdrawWork(state, orderOf(value));
      break;
    case 'budgetReserved':
      reserve(state, useCall(orderOf(value), value), value);
      break;
    case 'usageRecorded':
      recordUsage(state, value);
      break;
    case 'askOpened':
      openAsk(state, orderOf(value), value, timeMs);
      break;
    case 'askClosed':
      closeAsk(state, value, timeMs);
      break;
    case 'noticeTried':
      askOf(state, value).noticeAtMs = value.retryAtMs || NEVER;
      askOf(state, value).noticeTries++;
      break;
    case 'noticeDue':
      askOf(state, value).noticeAtMs = 0;
      break;
    case 'effectGranted':
      grantEffect(state, useCall(orderOf(value), value), value, timeMs);
      if (value.ask) askOf(state, value).spent = true;
      break;
    case 'effectAdopted':
      adoptEffect(state, orderOf(value), value);
      break;
    case 'effectSettled':
      settleEffect(state, value, timeMs);
      break;
    case 'reconcileEnded':
      effectOf(state, value.idempotencyKey).reconcileAtMs = value.againAtMs || NEVER;
      break;
    case 'compensationsQueued':
      for (const key of value.idempotencyKeys) frame.undoing.add(effectOf(state, key));
      break;
    case 'compensationEnded':
      endCompensation(state, frame, value);
      break;
    case 'keyWanted':
      wantKey(state, value);
      break;
    case 'keyAnswered':
      answerKey(state, value);
      break;
    case 'keyLetGo':
      letGoOfKey(state, value);
      break;
    case 'keyInformed':
      tellKey(state, value);
      break;
    case 'runWaitChanged':
      return Object.assign(state, { status: value.cause ? RunStatus.WAITING : RunStatus.RUNNING, cause: value.cause });
    case 'runClosing':
    case 'childClosing':
      endPlan(frame, PlanStatus.ENDED, value);
      frame.closing = value;
      break;
    case 'runErased':
      Object.assign(state, { erased: true, expired: value.expired });
      break;
    case 'runHeld':
      state.held ??= [];
      if (value.lost.length > 0) state.lost = [...(state.lost ?? []), ...value.lost];
      break;
    case 'runReleased':
      state.held = undefined;
      break;
    case 'effectHeld':
      state.held?.push({ ...value, order: orderOf(value), id: ++state.lastTry });
      break;
    case 'compensationRetried':
      effectOf(state, value.idempotencyKey).undoRetry = value;
      break;
    case 'compensationRetryEnded':
      endCompensationRetry(state, value);
      break;
    case 'childEnded':
      endFrame(state, frame, value);
      break;
    case 'runEnded':
      endFrame(state, frame, value);
      return Object.assign(state, { status: value.status, cause: value.cause, endedAtMs: timeMs });
  }
  return state;
}

function useCall(order: Order, { call }: { call: number }): Order {
  order.lastCall = Math.max(order.lastCall, call);
  return order;
}
