// Costs: sums what the ledger has recorded of each turn's tokens and cost.

export { createCosts } from './costs.ts';
