import { readFileSync, type Stats, statSync } from "node:fs";
import { basename, join, posix } from "node:path";
import { getErrorMessage, type Problem } from "../support/errors.js";
import { toSingleLine, truncateText } from "../support/text.js";
import { openParseCache, type ParseCache } from "./cache.js";
import { parseLeadingId } from "./id.js";
import { INPUT_LIMITS, LIMIT_REMEDY, SIZE_VIOLATION } from "./limits.js";
import { createTaskFromDirectory, createUnreadablePrompt, type ParsedPrompt, type PromptLocation } from "./parsed.js";
import type { TaskFolder } from "./scan.js";
import type { Task } from "./task.js";

type PromptCache = ParseCache<ParsedPrompt>;

export const openPromptCache = (taskFolder?: string): PromptCache => openParseCache(taskFolder, "prompts");

/** An archived task that is done satisfies dependencies even if only its `.DONE` marker remains. */
export const containsTask = ({ dir, files, archived }: TaskFolder): boolean =>
  files.includes("PROMPT.md") ||
  (archived && files.includes(".DONE") && parseLeadingId(posix.basename(dir)) !== undefined);

/** Reads the prompt and marker files of `folder`. A done or archived task reports no problems. */
export async function readTaskFolder(root: string, taskFolder: TaskFolder, cache: PromptCache): Promise<ParsedPrompt> {
  const location = { file: `${taskFolder.dir}/PROMPT.md`, dir: taskFolder.dir };
  const parsed = await readPrompt(root, location, cache);
  const task: Task = { ...parsed.task, area: taskFolder.area, archived: taskFolder.archived };
  if (taskFolder.files.includes(".DONE")) {
    const name = posix.basename(taskFolder.dir);
    const id = name === task.id ? name : (parseLeadingId(name) ?? task.id);
    return withoutProblems({ ...task, id, state: "done", reason: undefined });
  }
  if (taskFolder.archived) return withoutProblems({ ...task, state: "skipped", reason: "archived but not done" });
  const blocked = taskFolder.files.includes(".BLOCKED") && {
    state: "blocked" as const,
    reason: readBlockedReason(root, taskFolder),
  };
  return { ...parsed, task: { ...task, ...blocked }, problems: [...parsed.problems, ...checkRepository(root, parsed)] };
}

const withoutProblems = (task: Task): ParsedPrompt => ({ task, problems: [], mentions: [] });

/** Undefined for a file that is too large. */
function readWithinLimit(path: string, stats = statSync(path)): string | undefined {
  if (!stats.isFile()) throw new Error("it is not a file");
  return stats.size > INPUT_LIMITS.bytes ? undefined : readFileSync(path, "utf8");
}

async function readPrompt(root: string, location: PromptLocation, cache: PromptCache): Promise<ParsedPrompt> {
  const path = `${root}/${location.file}`;
  let [text, stats]: [string?, Stats?] = [];
  try {
    stats = statSync(path);
    const cached = cache.getIfUnchanged(location.file, stats);
    if (cached) return cached;
    text = readWithinLimit(path, stats);
  } catch (error) {
    return createUnreadablePrompt(
      location,
      1,
      `The file cannot be read: ${getErrorMessage(error)}.`,
      "Make it a text file that you can read.",
    );
  }
  if (text === undefined) return createUnreadablePrompt(location, 1, SIZE_VIOLATION.message, LIMIT_REMEDY);
  return cache.get(location.file, text, async () => (await import("./prompt.js")).parsePrompt(text, location), stats);
}

function readBlockedReason(root: string, { dir }: TaskFolder): string {
  const fallback = `${dir}/.BLOCKED gives no reason.`;
  try {
    return truncateText(toSingleLine(readWithinLimit(join(root, dir, ".BLOCKED")) ?? ""), 500) || fallback;
  } catch {
    return fallback;
  }
}

function checkRepository(root: string, { task, repository }: ParsedPrompt): Problem[] {
  if (!repository || ["default", basename(root).toLowerCase()].includes(repository.name.toLowerCase())) return [];
  const message = `${task.id} is for the repository "${repository.name}", and Orchard does not run tasks across repositories.`;
  const remedy = "Move the task into that repository. If this is the one, remove the line.";
  return [{ file: task.file, line: repository.line, message, remedy, severity: "error", task: task.id }];
}

/** Warns about a prompt file whose name is a near miss for PROMPT.md. */
export function checkPromptFileName(taskFolder: TaskFolder): Problem[] {
  const name = taskFolder.files.find((file) => /^prompt(?:\.md|\.markdown|\.md\.txt)$/i.test(file));
  if (!name || taskFolder.archived) return [];
  const { id } = createTaskFromDirectory({ file: name, dir: taskFolder.dir });
  const message = `${id} is not read, because its file is named ${name}.`;
  return [
    { file: `${taskFolder.dir}/${name}`, line: 1, message, remedy: "Rename it to PROMPT.md.", severity: "warning" },
  ];
}
