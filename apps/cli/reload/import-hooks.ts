// Node's hooks in a reloading worker. They name each file that is imported, and where a missing one was looked for.
import type { InitializeHook, ResolveHook } from 'node:module';
import type { MessagePort } from 'node:worker_threads';

let port: MessagePort;

export const initialize: InitializeHook<MessagePort> = (given) => {
  port = given;
};

export const resolve: ResolveHook = async (specifier, context, next) => {
  try {
    const resolved = await next(specifier, context);
    port.postMessage(resolved.url);
    return resolved;
  } catch (error) {
    if (/^(\.|file:)/.test(specifier) && context.parentURL?.startsWith('file:')) {
      port.postMessage(new URL('.', new URL(specifier, context.parentURL)).href);
    }
    throw error;
  }
};
