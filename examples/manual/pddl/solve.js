import { readFileSync } from 'node:fs';
// #region shown
import { solve, validate } from 'premise/pddl';
// #endregion

const read = (name) => readFileSync(new URL(`../../pddl/${name}`, import.meta.url), 'utf8');
const [domainText, problemText] = [read('domain.pddl'), read('problem.pddl')];

// #region shown
const { plan } = solve(domainText, problemText, { optimal: true }); // also memoryBytes, and checkpoint, which may throw
const verdict = validate(domainText, problemText, plan);
// #endregion

export { plan, verdict };
