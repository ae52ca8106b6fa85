import type { PipeTransform } from '@nestjs/common';
import {
  ArrayMaxSize,
  IsEnum,
  IsNotEmpty,
  Matches,
  Max,
  MaxLength,
  Min,
  ValidateBy,
  validateSync,
} from 'class-validator';
import type { File } from '#lib/contracts/generated/premise/v1/common.js';
import { AskKind, RunStatus } from '#lib/contracts/generated/premise/v1/run.js';
import { limits, NAME_PATTERN, TENANT_PATTERN } from '#lib/contracts/limits.js';
import { PremiseError } from '#lib/platform/errors.js';

const MAX_POSITIONS = 1_024;
/** The latest that a Date can hold. */
const MAX_TIME_MS = 8.64e15;
const MAX_PATH_CHARS = 2_048;

/** Text that becomes an id: it is stored unsealed, and shown in lists and logs. */
function IsId(mostChars: number = limits.keyChars): PropertyDecorator {
  return (target, property) => {
    MaxLength(mostChars, { message: '$property is longer than the limit of $constraint1 characters' })(
      target,
      property,
    );
    Matches(/^\P{Cc}*$/u, { message: '$property must not hold a control character' })(target, property);
  };
}

function NamesFiles(): PropertyDecorator {
  const validate = (files: File[]): boolean => files.every(({ name }) => name && name.length <= limits.fileNameChars);
  const defaultMessage = (): string => `each file needs a name of 1 to ${limits.fileNameChars} characters`;
  return ValidateBy({ name: 'namesFiles', validator: { validate, defaultMessage } });
}

export class SubmitRules {
  @IsId()
  key!: string;

  @IsId()
  agent!: string;

  @IsId()
  subject!: string;

  @NamesFiles()
  files!: File[];

  @Min(-limits.priority)
  @Max(limits.priority)
  priority!: number;

  @Max(limits.durationMs)
  deadlineMs!: number;

  @Matches(/^$|^[\da-f]{2}-[\da-f]{32}-[\da-f]{16}-[\da-f]{2}$/, { message: '$property is not a W3C trace context' })
  traceparent!: string;
}

export class RunRules {
  @IsNotEmpty()
  @IsId()
  id!: string;
}

export class ChangeRules extends RunRules {
  @IsId()
  key!: string;
}

export class EffectKeyRules {
  @IsNotEmpty()
  name!: string;

  @IsId()
  subject!: string;
}

export class StepRules extends ChangeRules {
  @IsNotEmpty()
  @MaxLength(MAX_PATH_CHARS)
  stepId!: string;
}

export class AnswerRules extends ChangeRules {
  @IsId()
  by!: string;
}

export class ListRules {
  @IsEnum(RunStatus, { message: '$property is not a status of a run' })
  status!: RunStatus;

  @IsId()
  agent!: string;

  @IsId()
  query!: string;

  @Max(limits.pageSize)
  pageSize!: number;

  @IsId()
  pageToken!: string;

  @ArrayMaxSize(MAX_POSITIONS)
  positions!: string[];
}

export class KeyRules {
  @IsId()
  key!: string;
}

export class PageRules {
  @Max(limits.pageSize)
  pageSize!: number;

  @IsId()
  pageToken!: string;
}

export class OrderListRules extends PageRules {
  @IsNotEmpty()
  @IsId()
  id!: string;
}

export class PositionedPageRules extends PageRules {
  @ArrayMaxSize(MAX_POSITIONS)
  positions!: string[];
}

export class AskListRules extends PositionedPageRules {
  @IsEnum(AskKind, { message: '$property is neither an approval nor a question' })
  kind!: AskKind;

  @IsId()
  runId!: string;
}

export class TriggerRules {
  @Matches(NAME_PATTERN, {
    message: "a trigger's name is up to 64 letters, digits, _, . and -, starting with a letter",
  })
  name!: string;
}

export class TriggerChangeRules extends TriggerRules {
  @IsId()
  key!: string;
}

export class TriggerSpecRules extends TriggerRules {
  @IsId()
  agent!: string;

  @Min(-limits.priority)
  @Max(limits.priority)
  priority!: number;

  @Max(limits.durationMs)
  deadlineMs!: number;
}

export class AgentRules {
  @Matches(NAME_PATTERN, { message: 'a name is up to 64 letters, digits, _, . and -, starting with a letter' })
  name!: string;
}

export class TenantRules {
  @Matches(new RegExp(`^$|${TENANT_PATTERN.source}`), {
    message: "a tenant's name is up to 64 letters, digits, _ and -, starting with a letter or a digit",
  })
  tenant!: string;
}

export class NewKeyRules extends TenantRules {
  @IsNotEmpty()
  @IsId(limits.callerNameChars)
  name!: string;

  @Max(MAX_TIME_MS)
  expiresAtMs!: number;
}

/** Refuses a message which breaks the rules of a class. */
export function check<Message extends object>(rules: new () => object, message: Message): Message {
  const problems = validateSync(Object.assign(new rules(), message));
  if (problems.length === 0) return message;
  const messages = problems.flatMap(({ constraints = {} }) => Object.values(constraints));
  throw new PremiseError('input_invalid', messages.join('; '));
}

/** A pipe that refuses a request which breaks the rules of a class. */
export function checked(rules: new () => object): PipeTransform {
  return { transform: (request: object) => check(rules, request) };
}
