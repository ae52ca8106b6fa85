import { randomUUID } from 'node:crypto';
import { Controller } from '@nestjs/common';
import { GrpcMethod, Payload } from '@nestjs/microservices';
import { askPageToken, parseAskId } from '#lib/contracts/ask-id.js';
import type * as wire from '#lib/contracts/generated/premise/v1/ask_service.js';
import { AskStatus, type Ask } from '#lib/contracts/generated/premise/v1/run.js';
import { limits } from '#lib/contracts/limits.js';
import { managerMethods } from '#lib/contracts/manager-methods.js';
import { truncate } from '#lib/contracts/text.js';
import { hasCode } from '#lib/platform/errors.js';
import { From, type Caller } from './access/caller.js';
import { AnswerRules, AskListRules, checked, RunRules } from './request-rules.js';

const READS_AT_ONCE = 32;

@Controller()
export class AsksController {
  /** The database finds them, and their runs give their content. A page ends early once that is large. */
  @GrpcMethod('AskService')
  async listAsks(
    @Payload(checked(AskListRules)) request: wire.ListAsksRequest,
    @From() caller: Caller,
  ): Promise<wire.ListAsksResponse> {
    const positions = request.positions.length > 0 ? request.positions : await caller.manager.heads();
    const found = await caller.manager.toAnyReplica(managerMethods.listAsks, { ...request, positions });
    const asks: Ask[] = [];
    let chars = 0;
    for (let next = 0; next < found.asks.length; next += READS_AT_ONCE) {
      const read = await Promise.all(
        found.asks.slice(next, next + READS_AT_ONCE).map(({ id }) => this.readIfKept(id, caller)),
      );
      for (const ask of read) {
        if (ask?.status !== AskStatus.OPEN) continue;
        asks.push(ask);
        chars += ask.inputJson.length + ask.schemaJson.length + (ask.text?.text.length ?? 0);
        if (chars > limits.payloadBytes) return { asks, nextPageToken: askPageToken(ask) };
      }
    }
    return { asks, nextPageToken: found.nextPageToken };
  }

  @GrpcMethod('AskService')
  async getAsk(
    @Payload(checked(RunRules)) request: wire.GetAskRequest,
    @From() caller: Caller,
  ): Promise<wire.GetAskResponse> {
    return caller.manager.toRun(managerMethods.getAsk, parseAskId(request.id).runId, request);
  }

  @GrpcMethod('AskService')
  async answerAsk(
    @Payload(checked(AnswerRules)) request: wire.AnswerAskRequest,
    @From() caller: Caller,
  ): Promise<wire.AnswerAskResponse> {
    const keyed = { ...request, key: request.key || randomUUID(), by: answerer(request.by, caller.identity.name) };
    return caller.manager.toRun(managerMethods.answerAsk, parseAskId(request.id).runId, keyed);
  }

  /** One run that cannot be read must not hide the others. */
  private async readIfKept(id: string, caller: Caller): Promise<Ask | undefined> {
    try {
      return (await this.getAsk({ id }, caller)).ask;
    } catch (error) {
      if (hasCode(error, 'content_erased')) return undefined;
      throw error;
    }
  }
}

/** The record always ends with the name that the credential proves. */
function answerer(claimed: string, proven: string): string {
  if (!proven || !claimed || claimed === proven) return proven || claimed;
  const via = ` (via ${proven})`;
  return truncate(claimed, limits.keyChars - via.length) + via;
}
