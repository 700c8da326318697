import { type ClaimGate, createRework } from "./gate.js";

/** Rejects secrets, conflict markers, unsafe symlinks and oversized files. */
export const scanGate: ClaimGate = {
  name: "scan",
  check: async ({ inspection }) => createRework("scan", inspection.violations),
};
