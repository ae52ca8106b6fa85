import { expect, it } from 'vitest';
import { loadConfig } from '#lib/platform/config.js';
import { ManagerConfig } from './config.js';

// A failed fetch would quote such a URL in the log.
it.for(['https://user@hooks.example', 'https://:secret@hooks.example'])('refuses the webhook %s', (url) => {
  expect(() => loadConfig(ManagerConfig, { PREMISE_WEBHOOK_URL: url })).toThrow('PREMISE_WEBHOOK_URL must be');
});
