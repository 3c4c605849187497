// Handoffs: tells an agent that takes over another's work what was asked, said and changed, and lets it read the rest.
// The ledger itself moves the name and the files.

export { Handoffs } from './handoffs.ts';
