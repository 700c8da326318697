import { omitUndefined } from "../config/load.js";
import { loadBacklog, type SourceChoice } from "../project/backlog.js";
import type { Project } from "../project/project.js";
import type { OpenBacklog } from "../sources/index.js";
import { getSettings, readNotes } from "./notes.js";

/** Returns `requested` if it names a source or tag, and otherwise the choice saved by `orch init-daily`. */
export function resolveSourceChoice({ repo }: Project, requested: SourceChoice = {}): SourceChoice {
  const { source, tag } = requested.source || requested.tag ? requested : getSettings(readNotes(repo.store));
  return omitUndefined({ source, tag });
}

export const loadDailyBacklog = (project: Project, requested?: SourceChoice): Promise<OpenBacklog> =>
  loadBacklog(project, resolveSourceChoice(project, requested));
