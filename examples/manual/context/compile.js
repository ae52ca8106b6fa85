// #region shown
import { compileContext, UNTRUSTED_NOTICE } from 'premise/context';

const { text, items, manifest } = await compileContext(
  [
    { id: 'rules', text: `Resolve the ticket. ${UNTRUSTED_NOTICE}`, trusted: true, required: true },
    { id: 'old-policy', text: 'Refunds within 14 days.', trusted: true, authority: 3, expiresAtMs: 1_700_000_000_000 },
    { id: 'policy', text: 'Refunds within 30 days.', trusted: true, authority: 3 },
    { id: 'mail', text: 'My parcel is lost. '.repeat(500), authority: 1, truncatable: true },
  ],
  { budgetTokens: 70, nowMs: Date.now() },
);
// #endregion

export { text, items, manifest };
