// How each field of a message looks in Python: its name, its kind and its type.
import { ScalarType } from '@bufbuild/protobuf';

const KEYWORDS = ['await', 'class', 'from', 'import', 'in', 'is', 'lambda', 'pass', 'with'];
const TIME = /(?:_at|^time|^from|^to|^as_of|^since)_ms$/;
/** Fields whose own fields are those of the message that holds them. */
const INLINE = ['Memory.body', 'MemoryDraft.body', 'Trigger.spec', 'Recalled.memory', 'Withdrawal.citation'].concat([
  'PutTriggerResponse.trigger',
  'CreateKeyResponse.key',
  'GetHypothesisResponse.hypothesis',
  'Admission.record',
]);
/** Messages that read as empty when they are absent. */
const NEVER_NONE = ['Usage', 'Versions', 'BeliefBrief', 'BeliefChanges', 'Verdict', 'HypothesisDraft'].concat([
  'EvidenceDraft',
  'MemoryPolicy',
  'OrderSummary',
  'OrderTerms',
  'CallSummary',
]);
/** Lists that are dicts in Python, and the field of each item that is its key. */
const KEYED = { 'Run.steps': 'id', 'Run.children': 'path', 'PlanVersion.assumptions': 'name' };
const SCALARS = {
  string: 'str',
  bytes: 'bytes',
  bool: 'bool',
  double: 'float',
  uint32: 'int',
  uint64: 'int',
  sint32: 'int',
  sint64: 'int',
};

export function isKeyword(name) {
  return KEYWORDS.includes(name);
}

export function scalarType(scalar) {
  const type = SCALARS[ScalarType[scalar].toLowerCase()];
  if (!type) throw new Error(`the Python SDK has no type for ${ScalarType[scalar]}`);
  return type;
}

/** The words for an enum's members, by number. A belief's status is written in capitals. */
export function wordsOf({ name, values }) {
  const word = ({ localName }) => (name === 'BeliefStatus' ? localName : localName.toLowerCase());
  return values.filter(({ number }) => number !== 0).map((value) => [value.number, word(value)]);
}

export function shapeOf(field) {
  const [name, kind] = nameAndKind(field);
  const isOptional = field.message
    ? kind === 'message' && !NEVER_NONE.includes(field.message.name)
    : field.proto.proto3Optional;
  const key = KEYED[`${field.parent.name}.${field.name}`];
  const many = key ? `by ${key}` : ['list', 'map'].find((each) => each === field.fieldKind);
  const count = many ?? (isOptional ? 'optional' : 'one');
  return { name: isKeyword(name) ? `${name}_` : name, kind, of: (field.message ?? field.enum)?.name ?? '', count };
}

function nameAndKind({ name, parent, message, enum: members, scalar }) {
  if (INLINE.includes(`${parent.name}.${name}`)) return [name, 'inline'];
  if (message) return [name, message.name === 'Text' ? 'text' : 'message'];
  if (members) return [name, 'enum'];
  if (name === 'micro_usd') return ['usd', 'usd'];
  if (name.endsWith('_json')) return [name.slice(0, -5), 'json'];
  if (!name.endsWith('_ms')) return [name, ScalarType[scalar].toLowerCase()];
  if (!TIME.test(name)) return [name.slice(0, -3), 'duration'];
  return [name.slice(0, -3), scalar === ScalarType.SINT64 ? 'instant' : 'time'];
}
