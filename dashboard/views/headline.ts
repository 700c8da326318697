import { awaitsIntegration, countTasksByState } from "../../src/journal/selectors.js";
import type { Batch } from "../../src/journal/state.js";
import { formatCount } from "../../src/support/text.js";

/** A short summary of `batch` that puts required user actions first. */
export function formatHeadline(batch: Batch): string {
  const { blocked, failed, done } = countTasksByState(batch);
  const stoppedCount = blocked + failed;
  if (batch.state === "interrupted") return "The batch was interrupted";
  if (batch.state === "paused" && batch.pause?.until === undefined) return "The batch is paused";
  if (stoppedCount > 0) return `${formatCount(stoppedCount, "task")} ${stoppedCount === 1 ? "needs" : "need"} you`;
  if (batch.state === "running" || batch.state === "paused") return "Nothing needs you";
  if (batch.integrated) return `Integrated into ${batch.integrated.into}`;
  if (batch.state === "aborted") return "The batch was aborted";
  if (awaitsIntegration(batch)) return "Ready to integrate";
  return done > 0 ? `${formatCount(done, "task")} landed` : "Nothing landed";
}
