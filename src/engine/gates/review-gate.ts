import type { ClaimGate } from "./gate.js";

/** Requires an approval of the current diff from every review that the task needs. */
export const reviewGate: ClaimGate = {
  name: "review",
  check: ({ reviews, inspection }) => reviews.requireApproval(inspection),
};
