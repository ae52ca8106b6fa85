// Two ways to have a model plan a trip. With a model set (docs/models.md):
//   premise run trips --load examples/model-planner/trips.js --input '{"task": "Get me to Lyon, by train if it runs"}'
//   premise run cheapest-trip --load examples/model-planner/trips.js --input '{"task": "Get me to Lyon"}'
import { tool } from 'premise';
// #region planner
import { modelPlanner } from 'premise/agents';
// #endregion
// #region search
import { treeSearch } from 'premise/agents';
// #endregion

// Stands in for the operators.
const services = {
  train: { status: 'cancelled', service: 'T12', price: 60 },
  bus: { status: 'available', service: 'B7', price: 25 },
  plane: { status: 'available', service: 'P3', price: 140 },
};
const serviceNamed = (name) => Object.values(services).find(({ service }) => service === name);

export const check = tool({
  name: 'trips.check',
  description: 'Looks up the next service to Lyon.',
  input: { type: 'object', required: ['mode'], properties: { mode: { enum: Object.keys(services) } } },
  // The model writes its templates and assumptions from this.
  output: {
    type: 'object',
    properties: {
      status: { enum: ['available', 'cancelled'] },
      service: { type: 'string' },
      price: { type: 'number' },
    },
  },
  run: ({ mode }) => services[mode],
});

export const book = tool({
  name: 'trips.book',
  description: 'Books a seat on a service that trips.check gave.',
  input: { type: 'object', required: ['service'], properties: { service: { type: 'string' } } },
  output: { type: 'object', properties: { ticket: { type: 'string' } } },
  effect: true,
  idempotent: true,
  run: ({ service }, { idempotencyKey }) => ({ ticket: `${service}-${idempotencyKey.slice(0, 6)}` }),
});

// #region planner
export const trips = modelPlanner({
  name: 'trips',
  instructions: 'Check a service, and book it only if it is available.',
  tools: [check, book],
  budget: { steps: 30, tokens: 50_000 },
});
// #endregion

// #region search
export const cheapestTrip = treeSearch({
  name: 'cheapest-trip',
  instructions: 'Check a service, and book it only if it is available.',
  tools: [check, book],
  budget: { steps: 30, tokens: 50_000 },
  // `effect` is the booking that a candidate would make. None is made until the search is over.
  verifier({ effect }) {
    const found = serviceNamed(effect?.input.service);
    if (found?.status !== 'available') return { score: 0, critique: 'It books no service that is available.' };
    return found.price <= 30 ? 1 : { score: 0.6, critique: `It costs ${found.price}. Look for a cheaper way.` };
  },
});
// #endregion
