import type { AgentMemory } from '../agent-memory.js';
import type { Citation } from '../chain/types.js';
import type { ServiceCall } from '../client/client.js';
import { MemoryScope } from '../memory/memory-scope.js';
import type { Memory, MemoryChange } from '../memory/types.js';
import type { Cited } from './cited.js';
import type { ServiceCalls } from './service-calls.js';

const WRITES = ['Remember', 'ReviseMemory'];

/** One scope, for one attempt. With `cites`, the attempt relies on each record that it reads. */
export function agentMemory(calls: ServiceCalls, name: string, cited: Cited, cites: boolean): AgentMemory {
  const call: ServiceCall = (method, given, options) =>
    calls.call(method, given, options, {
      writes: WRITES.includes(method.name),
      send: (link, offer, work, request, signal) => link.memory?.(offer, work, method, request, signal),
      identify: (request, { content }) => ({ ...request, key: content }),
    });
  const scope = new MemoryScope(call, name);
  const citationOf = ({ id, version }: MemoryChange): Citation => ({ kind: 'memory', owner: name, id, version });
  const citing = async <T>(reading: Promise<T>, recordsIn: (read: T) => Memory[]): Promise<T> => {
    const read = await reading;
    // A raw reading is no record, and nothing withdraws it.
    const records = cites ? recordsIn(read).filter((record) => stands(record) && record.origin !== 'reading') : [];
    cited.add(records.map(citationOf));
    return read;
  };
  return {
    name,
    remember: scope.remember.bind(scope),
    rememberAll: scope.rememberAll.bind(scope),
    recall: (...args) => citing(scope.recall(...args), ({ results }) => results),
    similar: (...args) => citing(scope.similar(...args), ({ results }) => results),
    get: (...args) => citing(scope.get(...args), (record) => [record]),
    history: (...args) => citing(scope.history(...args), (versions) => versions),
    window: (...args) => citing(scope.window(...args), ({ records }) => records),
    confirm: scope.confirm.bind(scope),
    async promote(...args) {
      const receipt = await scope.promote(...args);
      // It knows of what it has replaced itself.
      cited.drop(receipt.changes.filter((change) => !stands(change)).map(citationOf));
      return receipt;
    },
    archive: scope.archive.bind(scope),
  };
}

function stands({ status }: MemoryChange): boolean {
  return status === 'current' || status === 'candidate';
}
