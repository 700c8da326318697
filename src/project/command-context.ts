import type { JournalEntry } from "../journal/events.js";
import type { Batch } from "../journal/state.js";

/** The environment and callbacks that a frontend provides to a command. */
export interface CommandContext {
  cwd: string;
  env: NodeJS.ProcessEnv;
  frontend: "cli" | "pi" | "dashboard" | "library";
  /** Shows a line of progress while the command works. It never reaches a JSON result. */
  say(text: string): void;
  /** Defined only if the frontend can prompt the user. */
  confirm?(question: string): Promise<boolean>;
  /** Shows a batch as it runs. `entries` are new since the last call. */
  watch?(batch: Batch, entries: readonly JournalEntry[]): void;
  /** Handles SIGINT until the returned function is called. */
  onInterrupt?(handler: () => void): () => void;
  /** The pi session that the command came from. Its model and program are the default for pi agents. */
  pi?: { program: string[]; model?: string; thinking?: string };
}

export interface CommandReply<Data = unknown> {
  /** What `--json` prints and the library returns. */
  data: Data;
  /** The human-readable form of `data`. Frontends strip control characters from it. */
  text: string;
  /** 0 when missing. 1: work is left. 2: bad input. */
  exitCode?: 0 | 1 | 2;
}
