import { mkdirSync, writeFileSync } from "node:fs";
import { join, posix } from "node:path";
import { listDirectory, readText } from "../support/files.js";
import { ID_PATTERN, joinId, parseLeadingId, splitId } from "./id.js";
import type { TaskArea } from "./scan.js";
import { renderInitialStatus } from "./status-template.js";
import type { Task } from "./task.js";

const COUNTER = new RegExp(`(Next Task ID:?[*: \`]*)(${ID_PATTERN})`, "i");

export interface IdRequest {
  root: string;
  area: TaskArea;
  /** The whole backlog: IDs are unique across areas. */
  tasks: readonly Task[];
  prefix?: string;
}

/** Returns an allocator of unused IDs. They are above every existing ID, and not below CONTEXT.md's counter. */
export function createIdGenerator({ root, area, tasks, prefix: requestedPrefix }: IdRequest): () => string {
  const counter = COUNTER.exec(readText(join(root, area.path, "CONTEXT.md")) ?? "")?.[2]?.toUpperCase();
  const lastTask = tasks.findLast(
    (task) => task.area === area.name && parseLeadingId(task.id) && !task.id.startsWith("EXAMPLE-"),
  );
  const prefix = (requestedPrefix ?? area.prefix ?? splitId(counter ?? lastTask?.id ?? "TASK-1").prefix).toUpperCase();
  const listDigits = (ids: (string | undefined)[]): string[] =>
    ids.map((id) => splitId(id ?? "")).flatMap((id) => (id.prefix === prefix ? id.digits : []));
  const usedNumbers = listDigits([
    ...tasks.map((task) => task.id),
    ...listDirectory(join(root, area.path)).map(parseLeadingId),
  ]);
  const [counterDigits] = listDigits([counter]);
  let next = usedNumbers.reduce((maximum, digits) => Math.max(maximum, Number(digits) + 1), Number(counterDigits ?? 1));
  return () => joinId(prefix, next++, (usedNumbers[0] ?? counterDigits)?.length ?? 3);
}

/** `WEB-007-export-orders-as-csv`. */
export function formatTaskFolderName(id: string, title: string): string {
  const words =
    title
      .normalize("NFKD")
      .replace(/\p{M}/gu, "")
      .toLowerCase()
      .match(/[a-z0-9]+/g) ?? [];
  return [id, ...words.slice(0, 6)]
    .join("-")
    .slice(0, id.length + 48)
    .replace(/-$/, "");
}

/** Creates the directory `task.dir`, which must not exist, and advances the area's counter past `task.id`. */
export function writeTaskFolder(root: string, task: Task, prompt: string, { status = true } = {}): void {
  const area = join(root, posix.dirname(task.dir));
  mkdirSync(area, { recursive: true });
  mkdirSync(join(root, task.dir));
  writeFileSync(join(root, task.dir, "PROMPT.md"), prompt);
  if (status) writeFileSync(join(root, task.dir, "STATUS.md"), renderInitialStatus(task));
  const context = readText(join(area, "CONTEXT.md"));
  const updatedContext = context?.replace(COUNTER, (match, label: string, counter: string) => {
    const [current, { prefix, digits }] = [splitId(counter.toUpperCase()), splitId(task.id)];
    const isStale = current.prefix === prefix && Number(current.digits) <= Number(digits);
    return isStale ? label + joinId(prefix, Number(digits) + 1, digits.length) : match;
  });
  if (updatedContext && updatedContext !== context) writeFileSync(join(area, "CONTEXT.md"), updatedContext);
}

/** The text of `.DONE`, as Taskplane writes it. */
export const formatDoneMarker = (id: string, now: Date): string => `Completed: ${now.toISOString()}\nTask: ${id}\n`;
