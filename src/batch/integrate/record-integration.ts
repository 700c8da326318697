import type { JournalEvent } from "../../journal/events.js";
import { loadBacklog } from "../../project/backlog.js";
import type { Project } from "../../project/project.js";
import { getErrorMessage } from "../../support/errors.js";
import { appendOfflineEvents } from "../control.js";
import type { BatchHandle } from "../find-batch.js";
import { refreshDailyIfUsed } from "../refresh-daily.js";
import { reportMergedTasks } from "../report-merged.js";
import { getSourceChoice, readBatchInput } from "../stored-input.js";

/**
 * Records the integration in the tasks' source and in the journal, and returns the source's errors. Both writes are
 * idempotent, so another `orch integrate` retries them.
 */
export async function recordIntegration(
  project: Project,
  handle: BatchHandle,
  commit: string,
  workingBranch: string | null,
): Promise<string[]> {
  const errors = await reportToSource(project, handle).catch((error) => [getErrorMessage(error)]);
  await appendOfflineEvents(handle, (batch): JournalEvent[] => [
    ...(batch.integrated ? [] : [{ type: "batch.integrated" as const, commit, into: workingBranch ?? "HEAD" }]),
    ...(batch.reported || errors.length > 0 ? [] : [{ type: "batch.reported" as const }]),
  ]);
  await refreshDailyIfUsed(project);
  return errors;
}

async function reportToSource(project: Project, { repo, batch }: BatchHandle): Promise<string[]> {
  if (batch.backlog === "folders" || batch.reported) return [];
  const { source, tasks } = await loadBacklog(project, getSourceChoice(readBatchInput(repo.store, batch.id)));
  return (await reportMergedTasks(project.repo, source, tasks, batch)).failures;
}
