import { agent } from 'premise/agents';

const instructions = 'Work out the total.';
const check = ({ answer }) => /\.\d\d$/.test(answer) || 'the total is not in cents';

// #region shown
export const quote = agent({
  name: 'quote',
  instructions,
  check,
  reflection: { retries: 2, taskClass: ({ kind }) => kind },
});
// #endregion
