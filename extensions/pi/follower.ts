import { statSync } from "node:fs";
import type { JournalEntry } from "../../src/journal/events.js";
import { followBatch, isLive } from "../../src/journal/read.js";
import type { Batch } from "../../src/journal/state.js";
import { getJournalPath, listBatchIds } from "../../src/journal/store.js";
import { getErrorMessage } from "../../src/support/errors.js";
import type { Screen } from "./screen.js";
import type { Supervisor } from "./supervisor.js";
import { renderWidget } from "./widget.js";

/** The interval for detecting a batch that another process started. A running batch is followed through its events. */
const POLL_INTERVAL_MS = 2000;

/** Keeps a session updated with the repository's latest batch, whichever process started it. */
export class BatchFollower {
  readonly #cwd: string;
  readonly #screen: Screen;
  readonly #supervisor: Supervisor;
  readonly #abortController = new AbortController();
  readonly #since = Date.now();
  readonly #timer = setInterval(() => this.#store && this.poll(), POLL_INTERVAL_MS).unref();
  #store: string | undefined;
  #batch: Batch | undefined;
  #following = false;
  #seen = { id: "", entries: 0, bytes: 0 };

  constructor(cwd: string, screen: Screen, supervisor: Supervisor) {
    this.#cwd = cwd;
    this.#screen = screen;
    this.#supervisor = supervisor;
    void this.poll();
  }

  stop(): void {
    clearInterval(this.#timer);
    this.#abortController.abort();
  }

  /** Never rejects, because an unhandled rejection would crash pi. */
  async poll(): Promise<void> {
    if (this.#following) return this.#draw();
    this.#following = true;
    try {
      this.#store ??= await tryFindStore(this.#cwd);
      const id = this.#store && listBatchIds(this.#store).at(-1);
      if (this.#store && id && !this.#abortController.signal.aborted) await this.#follow(this.#store, id);
    } catch (error) {
      this.#screen.print(getErrorMessage(error), "error");
    } finally {
      this.#following = false;
    }
  }

  async #follow(store: string, id: string): Promise<void> {
    const { size } = statSync(getJournalPath(store, id));
    if (id === this.#seen.id && size === this.#seen.bytes) return;
    const seenCount = id === this.#seen.id ? this.#seen.entries : 0;
    this.#seen = { id, entries: 0, bytes: size };
    let hasRun = isLive(store, id);

    const onChange = (batch: Batch, entries: JournalEntry[]): void => {
      const newEntries = entries
        .slice(Math.max(0, seenCount - this.#seen.entries))
        .filter(({ at }) => at >= this.#since);
      hasRun ||= newEntries.some(({ type }) => type === "batch.started" || type === "batch.resumed");
      this.#seen.entries += entries.length;
      this.#batch = batch;
      this.#draw();
      this.#supervisor.onEntries(store, batch, newEntries);
    };
    const last = await followBatch(store, id, onChange, this.#abortController.signal);
    if (hasRun && !this.#abortController.signal.aborted) this.#supervisor.onProcessExit(store, last);
  }

  #draw(): void {
    this.#screen.widget(this.#batch ? renderWidget(this.#batch, Date.now()) : []);
  }
}

/** Returns undefined outside a repository, which is not an error: the session may never use Orchard. */
async function tryFindStore(cwd: string): Promise<string | undefined> {
  const { findStoreDirectory } = await import("../../src/project/pi-host.js");
  return findStoreDirectory(cwd).catch(() => undefined);
}
