import { join } from "node:path";
import type { JournalEntry } from "../../src/journal/events.js";
import { acquireLock, type Lock } from "../../src/journal/owner.js";
import type { Batch } from "../../src/journal/state.js";
import { getBatchDirectory } from "../../src/journal/store.js";
import { truncateText } from "../../src/support/text.js";
import { createEndNotification, createNotification, type Notification } from "./notifications.js";
import type { Screen } from "./screen.js";
import { toSlashCommands } from "./slash-names.js";
import briefing from "./supervisor.md?raw";

/** Notifications within this delay, such as a failure and the end of the batch, are sent to the model together. */
const REPORT_DELAY_MS = 1500;
/** The limit on model calls per subject without user input, which prevents an endless retry loop. */
const MAX_UNATTENDED_CALLS = 2;
const MAX_REPORT_LENGTH = 8000;

/** Shows a batch's notifications in the session, and calls its model only for those that need a decision. */
export class Supervisor {
  /** The model is acting on a report, and not on something that the user said. */
  unattended = false;
  readonly #screen: Screen;
  readonly #calls = new Map<string, number>();
  readonly #locks = new Map<string, Lock>();
  #isControlling = false;
  #pending: Notification[] = [];
  #timer: NodeJS.Timeout | undefined;

  constructor(screen: Screen) {
    this.#screen = screen;
  }

  onEntries(store: string, batch: Batch, entries: JournalEntry[]): void {
    if (this.#isControlling) this.#acquireLock(store, batch);
    for (const news of entries.flatMap((entry) => createNotification(entry, batch) ?? [])) {
      if (news.subject) this.#pending.push(news);
      else this.#screen.print(toSlashCommands(news.text));
    }
    if (this.#pending.length > 0) this.#timer ??= setTimeout(() => this.#report(store, batch), REPORT_DELAY_MS).unref();
  }

  /** The batch's process has ended. */
  onProcessExit(store: string, batch: Batch): void {
    this.#pending.push(createEndNotification(batch));
    this.#report(store, batch);
  }

  markControlling(): void {
    this.#isControlling = true;
  }

  onUserInput(): void {
    this.unattended = false;
    this.#calls.clear();
  }

  dispose(): void {
    clearTimeout(this.#timer);
    for (const lock of this.#locks.values()) ignoreErrors(lock.release);
    this.#locks.clear();
  }

  #report(store: string, batch: Batch): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    const news = this.#pending.splice(0);
    const text = truncateText(toSlashCommands(news.map((item) => item.text).join("\n")), MAX_REPORT_LENGTH);
    const subjects = new Set(news.flatMap(({ subject }) => (subject ? `${batch.id} ${subject}` : [])));
    const isBelowCallLimit = [...subjects].some((subject) => (this.#calls.get(subject) ?? 0) < MAX_UNATTENDED_CALLS);
    const shouldCallModel = isBelowCallLimit && (this.#acquireLock(store, batch) || this.#isControlling);
    for (const subject of subjects) this.#calls.set(subject, (this.#calls.get(subject) ?? 0) + 1);
    this.unattended ||= shouldCallModel;
    const report = `${briefing}\n<report>\n${text.replaceAll("</report", "<\\/report")}\n</report>`;
    this.#screen.post(text, subjects.size > 0 ? "warning" : "info", shouldCallModel ? report : undefined);
  }

  /** Acquires the batch's supervisor lock, so that passive sessions in the same repository do not call their models. */
  #acquireLock(store: string, { id }: Batch): boolean {
    const lock =
      this.#locks.get(id) ?? ignoreErrors(() => acquireLock(join(getBatchDirectory(store, id), "supervisor")));
    if (lock) this.#locks.set(id, lock);
    return lock !== undefined;
  }
}

/** The batch's directory may be deleted or its disk full, and an exception in a timer callback would crash pi. */
function ignoreErrors<T>(action: () => T): T | undefined {
  try {
    return action();
  } catch {
    return undefined;
  }
}
