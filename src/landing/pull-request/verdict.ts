import type { PullRequestCheck, PullRequestStatus } from "../../hosts/host.js";
import { formatList } from "../../support/text.js";

export type MergeDecision =
  | { kind: "ready" | "behind" }
  | { kind: "failed"; checks: PullRequestCheck[] }
  | { kind: "wait" | "needs-user"; reason: string };

/** The required checks, or all checks if none is required, so that an unprotected branch gets no failing build. */
function listRelevantChecks(checks: PullRequestCheck[]): PullRequestCheck[] {
  return checks.some((check) => check.required) ? checks.filter((check) => check.required) : checks;
}

/** What to do about a pull request. With `early`, checks may be yet to appear. */
export function evaluateStatus(
  { checks, mergeability }: Pick<PullRequestStatus, "checks" | "mergeability">,
  mayGetChecks: boolean,
): MergeDecision {
  const filterByState = (state: PullRequestCheck["state"]): PullRequestCheck[] =>
    listRelevantChecks(checks).filter((check) => check.state === state);
  const formatCheckNames = (state: PullRequestCheck["state"]): string =>
    formatList(filterByState(state).map((check) => check.name));
  if (filterByState("failed").length > 0) return { kind: "failed", checks: filterByState("failed") };
  // Hosts run no checks on a conflict.
  if (mergeability.kind === "behind") return { kind: "behind" };
  if (filterByState("needs-user").length > 0)
    return { kind: "needs-user", reason: `someone must start or allow ${formatCheckNames("needs-user")}` };
  if (filterByState("pending").length > 0)
    return { kind: "wait", reason: `${formatCheckNames("pending")} has not finished` };
  if (mayGetChecks && !checks.some((check) => check.required))
    return { kind: "wait", reason: "checks may be yet to start" };
  if (mergeability.kind === "needs-user") return mergeability;
  return mergeability.kind === "ready"
    ? { kind: "ready" }
    : { kind: "wait", reason: "the host has not said that it can merge" };
}
