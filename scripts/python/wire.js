// The Python SDK's protobuf classes, their stubs, and the tables of methods and fields.
import { isKeyword, scalarType, shapeOf, wordsOf } from './shapes.js';

const quote = JSON.stringify;

function constants(enums, write) {
  return enums.flatMap(({ values }) => values.map(write));
}

/** The classes come from a pool of their own, so they suit any release of protobuf, and clash with nobody's. */
export function wireModule(descriptorSet, { messages, enums }) {
  const chunks = descriptorSet.toString('base64').match(/.{1,112}/g);
  return `import base64

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

_DESCRIPTORS = (
${chunks.map((chunk) => `    "${chunk}"`).join('\n')}
)
_pool = descriptor_pool.DescriptorPool()
for _file in descriptor_pb2.FileDescriptorSet.FromString(base64.b64decode(_DESCRIPTORS)).file:
    _pool.Add(_file)


def _message(name):
    return message_factory.GetMessageClass(_pool.FindMessageTypeByName(f"premise.v1.{name}"))


${messages.map(({ name }) => `${name} = _message("${name}")`).join('\n')}

${constants(enums, ({ name, number }) => `${name} = ${number}`).join('\n')}
`;
}

export function wireStub({ messages, enums }) {
  return `from collections.abc import Iterable, Mapping, MutableMapping, MutableSequence

from google.protobuf.message import Message

${constants(enums, ({ name }) => `${name}: int`).join('\n')}

${messages.map(stubOf).join('\n')}`;
}

function stubOf({ name, fields }) {
  const typeOf = (field, list, map) => {
    const item = field.message?.name ?? (field.enum ? 'int' : scalarType(field.scalar));
    return { list: `${list}[${item}]`, map: `${map}[str, ${item}]` }[field.fieldKind] ?? item;
  };
  const named = fields.filter((field) => !isKeyword(field.name));
  const attributes = named.map((field) => `    ${field.name}: ${typeOf(field, 'MutableSequence', 'MutableMapping')}\n`);
  const options = named.map((field) => `${field.name}: ${typeOf(field, 'Iterable', 'Mapping')} | None = ...`);
  const parameters = ['self', ...(options.length > 0 ? ['*', ...options] : [])].join(', ');
  return `class ${name}(Message):\n${attributes.join('')}    def __init__(${parameters}) -> None: ...\n`;
}

export function methodsModule({ services }) {
  const line = ({ name, parent, input, output }) => {
    const constant = name.replace(/(?<=[a-z])(?=[A-Z])/g, '_').toUpperCase();
    return `${constant} = Method("/${parent.typeName}/${name}", wire.${input.name}, wire.${output.name})`;
  };
  return `from dataclasses import dataclass
from typing import Generic, TypeVar

from google.protobuf.message import Message

from . import wire

Request = TypeVar("Request", bound=Message)
Response = TypeVar("Response", bound=Message)


@dataclass(frozen=True)
class Method(Generic[Request, Response]):
    path: str
    request: type[Request]
    response: type[Response]

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]


${services.flatMap(({ methods }) => methods.map(line)).join('\n')}
`;
}

export function shapesModule({ messages, enums }) {
  const row = (field) => {
    const { name, kind, of, count } = shapeOf(field);
    return `        "${name}": (${[field.name, kind, of, count].map((part) => quote(part)).join(', ')}),\n`;
  };
  const words = (members) => wordsOf(members).map(([number, word]) => `${number}: "${word}"`);
  return `# For each field, by its name in Python: its name on the wire, its kind, its message or enum, and how many it holds.
SHAPES: dict[str, dict[str, tuple[str, str, str, str]]] = {
${messages.map(({ name, fields }) => `    "${name}": {\n${fields.map(row).join('')}    },`).join('\n')}
}

WORDS: dict[str, dict[int, str]] = {
${enums.map((members) => `    "${members.name}": {${words(members).join(', ')}},`).join('\n')}
}
`;
}
