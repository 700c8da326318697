import type { ReviewRecord } from "../../journal/events.js";
import type { Task } from "../../tasks/task.js";

export type ReviewType = ReviewRecord["type"];

export interface ReviewState {
  /** True if every checkbox is checked. */
  isFinal: boolean;
  digest: string;
  hasChanges: boolean;
  /** True if frontend files changed and a design file exists. */
  needsDesignReview: boolean;
  needsBrowserReview: boolean;
}

const FRONTEND_PATH = /\.(?:[jt]sx|vue|svelte|astro|html?|css|s[ac]ss|less|styl)$/i;

export const isFrontendPath = (path: string): boolean => FRONTEND_PATH.test(path);

/** The review types that `state` requires and `records` do not approve. A final code review includes the criteria. */
export function listRequiredReviews(
  { reviewLevel: level }: Task,
  state: ReviewState,
  records: readonly ReviewRecord[],
): ReviewType[] {
  const { isFinal, digest } = state;
  const isRequired: Record<ReviewType, boolean> = {
    plan: level >= 1,
    code: level >= 2 && (isFinal || state.hasChanges),
    criteria: level === 1 && isFinal,
    tests: level >= 3 && isFinal,
    design: isFinal && state.needsDesignReview,
    browser: isFinal && state.needsBrowserReview,
  };
  const isCovered = (type: ReviewType): boolean => {
    const last = records.findLast(
      (record) =>
        record.type === type &&
        (type === "plan" || (record.covers === digest && (!isFinal || record.step === "final"))),
    );
    return last?.verdict === "APPROVE";
  };
  return (Object.keys(isRequired) as ReviewType[]).filter((type) => isRequired[type] && !isCovered(type));
}

/** Parses only the last line of `text`, because a keyword elsewhere may be quoted or negated. */
export function parseVerdict(text: string): ReviewRecord["verdict"] | undefined {
  const last = text.split("\n").findLast((line) => /\w/.test(line)) ?? "";
  const word = last.match(/^[\s#*_`]*verdict[\s*_`]*:[\s*_`]*(approve|revise|rethink)[\s*_`.]*$/i)?.[1]?.toUpperCase();
  return word === undefined ? undefined : word === "APPROVE" ? "APPROVE" : "REVISE";
}
