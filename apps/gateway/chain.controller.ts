import { Controller } from '@nestjs/common';
import { GrpcMethod, Payload } from '@nestjs/microservices';
import { checkCitation, hasOwner } from '#lib/contracts/citations.js';
import type * as wire from '#lib/contracts/generated/premise/v1/chain_service.js';
import { CitationKind, type Citation } from '#lib/contracts/generated/premise/v1/common.js';
import { PremiseError } from '#lib/platform/errors.js';
import { From, type Caller } from './access/caller.js';

const SERVICE = 'ChainService';

@Controller()
export class ChainController {
  @GrpcMethod(SERVICE)
  async why(@Payload() { subject, knownAtMs }: wire.WhyRequest, @From() caller: Caller): Promise<wire.WhyResponse> {
    return { graph: await caller.walks.why(checkedSubject(subject, true), knownAtMs) };
  }

  @GrpcMethod(SERVICE)
  async impact(@Payload() { subject }: wire.ImpactRequest, @From() caller: Caller): Promise<wire.ImpactResponse> {
    return { graph: await caller.walks.impact(checkedSubject(subject, false)) };
  }
}

function checkedSubject(subject: Citation | undefined, mayBeRun: boolean): Citation {
  if (!subject || !hasOwner(subject))
    throw new PremiseError('input_invalid', "the subject must be a memory, a belief or a step's result");
  const isRun = mayBeRun && subject.kind === CitationKind.WORK_RESULT && subject.id === '';
  checkCitation(isRun ? { ...subject, id: subject.owner } : subject);
  return subject;
}
