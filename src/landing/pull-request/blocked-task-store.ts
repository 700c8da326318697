import { mkdirSync, readFileSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { getNodeValue, type Node, type ParseError, parseTree } from "jsonc-parser";
import writeFile from "write-file-atomic";
import { type Batch, listTasks, type TaskRecord } from "../../journal/state.js";
import { InputError } from "../../support/errors.js";
import { ignoreMissingFile } from "../../support/files.js";
import type { Mask } from "../../support/secrets.js";
import type { Task } from "../../tasks/task.js";

export const BLOCKED_FILE = ".taskloop/blocked-tasks.json";
const MAX_FILE_BYTES = 20_000_000;

/** An entry of the blocked-task file. The field names are taskloop's, for compatibility. */
export interface BlockedEntry {
  task_id: string;
  reason?: string;
  blocked_at?: string;
  source?: string;
}

/** Excludes tasks that a gate blocked, because an approval or a fixed base unblocks those without further action. */
export const isPersistentlyBlocked = (task: TaskRecord): boolean => task.state === "blocked" && !task.gate;

export const isSameId = (a: string, b: string): boolean => a.toLowerCase() === b.toLowerCase();

/** The tasks of one source that every loop skips until the user unblocks them. Each call reads the file again. */
export class BlockedTaskStore {
  readonly #file: string;
  readonly #source: string;
  readonly #sourceNames: readonly string[];
  readonly #mask: Mask;

  constructor(root: string, source: string, sourceNames: readonly string[], mask: Mask = (text) => text) {
    this.#file = join(root, BLOCKED_FILE);
    this.#source = source;
    this.#sourceNames = sourceNames;
    this.#mask = mask;
  }

  entries(): BlockedEntry[] {
    return this.#read().filter((entry) => this.#belongsToSource(entry));
  }

  /** Records the tasks that their source calls blocked, and blocks those that were recorded. */
  apply(tasks: Task[]): Task[] {
    this.#record(tasks.filter((task) => task.state === "blocked" && !task.archived));
    const entries = new Map(this.entries().map((entry) => [entry.task_id.toLowerCase(), entry]));
    return tasks.map((task) => {
      const entry = task.state === "open" && entries.get(task.id.toLowerCase());
      return entry ? { ...task, state: "blocked", reason: entry.reason || `It is listed in ${BLOCKED_FILE}.` } : task;
    });
  }

  recordFrom(batch: Batch): void {
    this.#record(listTasks(batch).filter(isPersistentlyBlocked));
  }

  remove(ids: readonly string[]): void {
    const all = this.#read();
    const kept = all.filter((entry) => !this.#belongsToSource(entry) || !ids.some((id) => isSameId(id, entry.task_id)));
    if (kept.length < all.length) this.#write(kept);
  }

  #record(tasks: readonly { id: string; reason?: string | null }[]): void {
    const storedIds = new Set(this.entries().map((entry) => entry.task_id.toLowerCase()));
    const added = tasks
      .filter(({ id }) => !storedIds.has(id.toLowerCase()))
      .map(({ id, reason }) => ({
        task_id: id,
        reason: this.#mask(reason ?? "Its source marks it blocked."),
        blocked_at: new Date().toISOString(),
        source: this.#source,
      }));
    if (added.length > 0) this.#write([...this.#read(), ...added]);
  }

  /** Two sources may both have a task 7. A mistyped source must not unblock its task. */
  #belongsToSource({ source }: BlockedEntry): boolean {
    return !source || source === this.#source || !this.#sourceNames.includes(source);
  }

  #read(): BlockedEntry[] {
    const size = ignoreMissingFile(() => statSync(this.#file).size) ?? 0;
    if (size > MAX_FILE_BYTES) throw createFileError("", 0, "The file is over the limit of 20 MB.");
    return size === 0 ? [] : parseBlockedEntries(new TextDecoder().decode(readFileSync(this.#file)));
  }

  #write(entries: BlockedEntry[]): void {
    mkdirSync(dirname(this.#file), { recursive: true });
    writeFile.sync(this.#file, `${JSON.stringify(entries, null, 2)}\n`);
  }
}

/** A file that cannot be read stops the loop, which would otherwise work on tasks that someone blocked. */
export function parseBlockedEntries(text: string): BlockedEntry[] {
  const errors: ParseError[] = [];
  const list = parseTree(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
  if (errors[0]) throw createFileError(text, errors[0].offset, "This is not valid JSON.");
  if (list && list.type !== "array") throw createFileError(text, list.offset, "The file must hold a list.");
  return (list?.children ?? []).map((node: Node) => {
    const entry = getNodeValue(node);
    const id = Number.isInteger(entry?.task_id) ? `${entry.task_id}` : entry?.task_id;
    const isText = (value: unknown): boolean => typeof (value ?? "") === "string";
    if (typeof id === "string" && isText(entry.reason) && isText(entry.source)) return { ...entry, task_id: id.trim() };
    throw createFileError(text, node.offset, "An entry needs a task_id, and its values must be in quotes.");
  });
}

function createFileError(text: string, offset: number, message: string): InputError {
  const line = text.slice(0, offset).split("\n").length;
  const remedy = 'Write it as: [{ "task_id": "ENG-12", "reason": "Needs a decision" }]';
  return new InputError([{ file: BLOCKED_FILE, line, message, remedy, severity: "error" }]);
}
