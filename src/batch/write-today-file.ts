import { readNotes } from "../daily/notes.js";
import { type DailyFile, refreshDailyFile } from "../daily/refresh.js";
import { resolveSourceChoice } from "../daily/source-choice.js";
import type { SourceChoice } from "../project/backlog.js";
import type { Project } from "../project/project.js";
import { readBacklogState } from "./backlog-state.js";

/** Writes today's file. Repeats if a concurrent command added a note, since its file may have been overwritten. */
export async function writeTodayFile(project: Project, requested?: SourceChoice): Promise<DailyFile> {
  const countUserNotes = (): number => readNotes(project.repo.store).filter(({ type }) => type !== "listed").length;
  const before = countUserNotes();
  const { store, root, env } = project.repo;
  const daily = refreshDailyFile(
    store,
    await readBacklogState({ ...resolveSourceChoice(project, requested), showOnly: true }, { cwd: root, env }),
  );
  if (countUserNotes() === before) return daily;
  const rewritten = await writeTodayFile(project, requested);
  return { ...rewritten, backupFiles: [...daily.backupFiles, ...rewritten.backupFiles] };
}
