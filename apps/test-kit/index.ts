// `premise/testing`.
import type { Definition } from '#lib/sdk/definitions.js';
import type { TestKit, TestKitOptions } from './test-kit.js';

export * from '#lib/agents/scripted/index.js';
export type { TestKit, TestKitOptions, TestSubmission } from './test-kit.js';

/** Serves definitions, and agent files by their paths, with the real manager and worker in this process. */
export async function testKit(
  served: readonly (Definition | string)[],
  options: TestKitOptions = {},
): Promise<TestKit> {
  return (await import('./test-kit.js')).TestKit.start(served, options);
}
