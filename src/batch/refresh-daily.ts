import { readNotes } from "../daily/notes.js";
import type { Project } from "../project/project.js";

/** Rewrites today's file if any daily note exists. It never rejects, because the file is derived data. */
export async function refreshDailyIfUsed(project: Project): Promise<void> {
  try {
    if (readNotes(project.repo.store).length > 0) await (await import("./write-today-file.js")).writeTodayFile(project);
  } catch {
    // The next daily command reports the same error.
  }
}
