import { mkdirSync } from "node:fs";
import { dirname, join } from "node:path";
import writeFile from "write-file-atomic";
import type { Repo } from "../../git/repo.js";
import type { VerifyRecord } from "../../journal/events.js";
import { listDirectory, readText } from "../../support/files.js";

/** What has been done on the host for one task. It outlives batches, as the pull request does. */
export interface PullRequestState {
  /** Kept, because a ticket's title may change. */
  branch?: string;
  number?: number;
  /** Pull requests up to this number belong to earlier landings of the task. */
  after?: number;
  /** The heads that Orchard pushed, oldest first. Each is stored before its push. */
  pushed?: string[];
  verified?: { tree: string; result: VerifyRecord["result"] };
  /** A head whose checks failed. Only a new commit runs them again. */
  failed?: string;
  /** The number of rework rounds, and the comments that were delivered to the worker. */
  round?: number;
  heard?: { batch: string; comments: string[] };
  /** Rework that the engine may not have recorded yet, with the task's attempt and count of reworks before it. */
  sent?: { comments: string[]; attempt: string; reworks: number };
  /** Orchard has requested the merge, so it must verify the result. */
  merging?: boolean;
  /** The merge has been reported to the source. `batch` is missing if the user merged between runs. */
  reported?: { commit: string; batch?: string; at: number };
}

export const getStateDirectory = (repo: Repo, source: string): string =>
  join(repo.commonDir, "orch", "pull-requests", encodeURIComponent(source));

export const listStoredTaskIds = (dir: string): string[] =>
  listDirectory(dir).flatMap((name) => /^(.+)\.json$/.exec(name)?.[1] ?? []);

export class PullRequestStateStore {
  readonly #file: string;
  #entry: PullRequestState;

  constructor(dir: string, id: string) {
    this.#file = join(dir, `${id}.json`);
    this.#entry = JSON.parse(readText(this.#file) ?? "{}");
  }

  get entry(): Readonly<PullRequestState> {
    return this.#entry;
  }

  updateState(changes: PullRequestState): void {
    this.#entry = { ...this.#entry, ...changes };
    mkdirSync(dirname(this.#file), { recursive: true });
    writeFile.sync(this.#file, JSON.stringify(this.#entry));
  }

  /** The task's next landing gets a new pull request. */
  resetState(): void {
    const { number, after, pushed } = this.#entry;
    this.#entry = {};
    this.updateState({ after: number ?? after, pushed });
  }
}
