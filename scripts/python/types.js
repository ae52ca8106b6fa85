// `premise.types`: a dataclass for each message that the Python SDK's users see.
import { scalarType, shapeOf, wordsOf } from './shapes.js';

/** Answers that are returned whole, and their names in Python. */
const ANSWERS = {
  AddReadingsResponse: 'ReadingsTally',
  CreateKeyResponse: 'NewKey',
  ExplainHypothesisResponse: 'Explanation',
  GetCallerResponse: 'Caller',
  GetFrontierResponse: 'Frontier',
  GetHypothesisResponse: 'TestedHypothesis',
  GetNarrativeResponse: 'Narrative',
  GetWindowResponse: 'MemoryWindow',
  GetWorkspaceResponse: 'WorkspaceSummary',
  ImportWorkspaceResponse: 'Imported',
  PutHypothesesResponse: 'Added',
  PutTriggerResponse: 'NewTrigger',
  RebuildResponse: 'Rebuilt',
  RecallResponse: 'Recall',
  RenewLeaseResponse: 'Renewal',
  ReportEvidenceResponse: 'Reported',
  RetractEvidenceResponse: 'Retracted',
};
const MESSAGES = `ActivitySpan Admission AgentSummary ApiKey CallDetail ChainGraph ErasureReceipt GroupDraft HandoffReceipt
  MemoryDraft MemoryReceipt OrderDetail PlanDetail Progress Reading Run RunSummary Scope Trigger TriggerSummary`;
const ENUMS = ['RecallMethod'];
/** Fields that have no default, since an empty value would be a mistake. */
const REQUIRED = ['EvidenceDraft.hypothesis', 'EvidenceDraft.score', 'Reading.series', 'Reading.time_ms'];
/** Classes that extend the class of a field that they inline. */
const BASES = { Recalled: 'Memory', Withdrawal: 'Citation', GetHypothesisResponse: 'Hypothesis' };
const KINDS = {
  text: ['str', '""'],
  json: ['Any', 'None'],
  time: ['datetime | None', 'None'],
  instant: ['datetime', 'datetime(1970, 1, 1, tzinfo=timezone.utc)'],
  duration: ['timedelta', 'timedelta()'],
  usd: ['float', '0.0'],
};
const EMPTY = { str: '""', bytes: 'b""', bool: 'False', float: '0.0', int: '0' };

export function typesModule(registry) {
  const classes = new Map();
  const enums = new Set(ENUMS.map((name) => registry.getEnum(`premise.v1.${name}`)));
  const fieldsOf = (message) =>
    message.fields.flatMap((field) => {
      const shape = shapeOf(field);
      if (shape.kind === 'inline' && BASES[message.name] !== shape.of) return fieldsOf(field.message);
      if (field.enum) enums.add(field.enum);
      if (shape.kind === 'message' || shape.kind === 'inline') define(field.message);
      return shape.kind === 'inline' ? [] : [lineOf(field, shape)];
    });
  const define = (message) => {
    if (classes.has(message.name)) return;
    const lines = fieldsOf(message);
    const base = BASES[message.name] ? `(${BASES[message.name]})` : '';
    const head = `@dataclass(frozen=True, kw_only=True)\nclass ${ANSWERS[message.name] ?? message.name}${base}:`;
    classes.set(
      message.name,
      `${head}\n    """\`${message.name}\` in ${message.file.name}.proto."""\n\n${lines.join('')}`,
    );
  };
  for (const name of [...MESSAGES.split(/\s+/), ...Object.keys(ANSWERS)])
    define(registry.getMessage(`premise.v1.${name}`));

  const literal = (members) =>
    `${members.name} = Literal[${wordsOf(members)
      .map(([, word]) => `"${word}"`)
      .join(', ')}]`;
  return `"""What the client returns and is given. The .proto files explain each field.

Here a time is a datetime, a span is a timedelta, JSON is parsed, and a member of an enum is a word.
"""

from dataclasses import dataclass, field
from datetime import datetime, timedelta, timezone
from typing import Any, Literal

${[...enums].map(literal).sort().join('\n')}


${[...classes.values()].join('\n\n')}`;
}

function lineOf(field, { name, kind, of, count }) {
  let [type, empty] = KINDS[kind] ?? [];
  if (kind === 'message') [type, empty] = [of, `field(default_factory=${of})`];
  else if (kind === 'enum') [type, empty] = [count === 'list' ? of : `${of} | None`, 'None'];
  else if (!type) [type, empty] = [scalarType(field.scalar), EMPTY[scalarType(field.scalar)]];
  if (count === 'list') [type, empty] = [`list[${type}]`, 'field(default_factory=list)'];
  if (count === 'map' || count.startsWith('by ')) [type, empty] = [`dict[str, ${type}]`, 'field(default_factory=dict)'];
  if (count === 'optional') [type, empty] = [type.endsWith('None') ? type : `${type} | None`, 'None'];
  const hasNoEmpty = kind === 'message' && count === 'one' && REQUIRED.some((path) => path.startsWith(`${of}.`));
  const isRequired = hasNoEmpty || REQUIRED.includes(`${field.parent.name}.${field.name}`);
  return `    ${name}: ${type}${isRequired ? '' : ` = ${empty}`}\n`;
}
