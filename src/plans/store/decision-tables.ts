export const PLAN_DECISION_TABLES: readonly string[] = [];
