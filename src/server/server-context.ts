import type { Repo } from "../batch/repository-view.js";
import type { Feed } from "./feed.js";

/** Receives a command's progress lines and confirmation prompts. */
export interface CommandIo {
  say(line: string): void;
  confirm(question: string): Promise<boolean>;
}

/** Validates `args` with the schema of command `name`, and runs it without waiting for a batch that it starts. */
export type RunCommand = <Data = unknown>(
  name: string,
  args: object,
  io?: CommandIo,
) => Promise<{ data: Data; text: string; exitCode?: number }>;

export interface ServerOptions {
  repo: Repo;
  /** Secrets in this environment are masked in file contents and diffs. */
  env: NodeJS.ProcessEnv;
  runCommand: RunCommand;
}

export interface ServerContext extends ServerOptions {
  /** Opened at startup, so that a client's first snapshot does not wait for the journal to be read. */
  latestFeed: Feed;
}
