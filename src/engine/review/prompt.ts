import browser from "../../agents/prompts/review-browser.md?raw";
import code from "../../agents/prompts/review-code.md?raw";
import criteria from "../../agents/prompts/review-criteria.md?raw";
import design from "../../agents/prompts/review-design.md?raw";
import plan from "../../agents/prompts/review-plan.md?raw";
import removals from "../../agents/prompts/review-removals.md?raw";
import tests from "../../agents/prompts/review-tests.md?raw";
import type { ReviewRecord } from "../../journal/events.js";
import { formatList, truncateText } from "../../support/text.js";
import type { Task } from "../../tasks/task.js";
import type { RemovedTest } from "../gates/checks/index.js";
import type { ReviewType } from "./required-reviews.js";

const REVIEW_INSTRUCTIONS: Record<ReviewType, string> = { plan, code, tests, criteria, design, browser };
const REMOVAL_REVIEWS: readonly ReviewType[] = ["criteria", "code", "tests"];
const MAX_DIFF_LENGTH = 60_000;

/** The file in the review snapshot that holds the full diff, which the prompt may truncate. */
export const DIFF_FILE = ".orch-review.diff";

export interface ReviewInput {
  task: Task;
  step: string;
  patch: string;
  flags: string[];
  removedTests: readonly RemovedTest[];
  design?: string;
  records: readonly ReviewRecord[];
}

/** One line. The names are JSON strings, so that a test name cannot add a line to the prompt. */
const formatRemovedTest = ({ path, names }: RemovedTest): string =>
  `${path}: ${
    names.length > 0
      ? formatList(
          names.map((name) => JSON.stringify(name)),
          50,
        )
      : "the checks in this file"
  }`;

export function buildReviewPrompt(
  type: ReviewType,
  { task, step, patch, flags, removedTests, design, records }: ReviewInput,
): string {
  const isFinal = step === "final";
  const checksCriteria = type === "criteria" || (type === "code" && isFinal);
  const previousReview = records.findLast((record) => record.type === type);
  const formatBullets = (items: readonly string[]): string => items.map((item) => `- ${item}`).join("\n");
  const truncatedPatch =
    patch.length > MAX_DIFF_LENGTH
      ? `${patch.slice(0, MAX_DIFF_LENGTH)}\n[Trimmed. Read the rest in ${DIFF_FILE}.]`
      : patch;
  return [
    REVIEW_INSTRUCTIONS[type].trim(),
    type === "code" && isFinal && criteria.trim(),
    `The task is ${task.id}, in ${task.dir}/PROMPT.md. ${isFinal ? "The worker says that it is finished." : `The worker has finished Step ${step}, and is continuing. Later steps are no finding.`}`,
    checksCriteria && task.criteria.length > 0 && `Criteria:\n${formatBullets(task.criteria)}`,
    type !== "plan" &&
      flags.length > 0 &&
      `Orchard flags these. Check that the task calls for each:\n${formatBullets(flags)}`,
    isFinal &&
      REMOVAL_REVIEWS.includes(type) &&
      removedTests.length > 0 &&
      `${removals.trim()}\n${formatBullets(removedTests.map(formatRemovedTest))}`,
    previousReview?.verdict === "REVISE" && `Earlier findings:\n\n${truncateText(previousReview.text, 8000)}`,
    type === "design" && `The design file:\n\n${truncateText(design ?? "", 40_000)}`,
    type !== "plan" && `The diff of the whole task so far:\n\n${truncatedPatch || "(empty)"}`,
    "End with your verdict line.",
  ]
    .filter(Boolean)
    .join("\n\n");
}
