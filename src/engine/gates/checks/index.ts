export { listApprovedRemovals } from "./approvals.js";
export { type CheckChanges, findCheckChanges } from "./find-changes.js";
export { type CheckFailure, runCheckGates } from "./run-gates.js";
export type { RemovedTest } from "./test-removals.js";
