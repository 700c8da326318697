import { join } from "node:path";
import type { AgentSession } from "../../agents/agent.js";
import { readText } from "../../support/files.js";
import type { Task } from "../../tasks/task.js";
import type { ManagedWorktree } from "./managed-worktree.js";
import { openWorkerSession, selectWorkerAgent } from "./worker.js";

/** The files that an agent reads from its working directory at startup. */
const CONTEXT_FILES = ["AGENTS.md", "AGENTS.override.md", "CLAUDE.md"];

export const readContextFiles = (directory: string): string =>
  JSON.stringify(CONTEXT_FILES.map((name) => readText(join(directory, name))));

/** Caches one prestarted or renewed worker session per lane. The session has no conversation history. */
export class SessionCache {
  private entry: { session: Promise<AgentSession | undefined>; key: string; mountId: string } | undefined;
  private pendingDiscards: Promise<unknown> = Promise.resolve();

  get hasSession(): boolean {
    return this.entry !== undefined;
  }

  prestart(worktree: ManagedWorktree, task: Task): void {
    if (task.agent !== "shell")
      this.entry ??= {
        session: Promise.resolve(openWorkerSession(worktree, task)),
        key: getCacheKey(worktree, task),
        mountId: worktree.mountId,
      };
  }

  /** Runs `action` with the cached session if its key and mount ID match, and otherwise with a new session. */
  async withSession<T>(
    worktree: ManagedWorktree,
    task: Task,
    action: (session: AgentSession) => Promise<T>,
  ): Promise<T> {
    const { mountId } = worktree;
    if (this.entry?.key !== getCacheKey(worktree, task) || this.entry.mountId !== mountId) this.evict();
    const session = (await this.entry?.session) ?? openWorkerSession(worktree, task);
    this.entry = undefined;
    try {
      return await action(session);
    } finally {
      this.entry = { session: renewSession(session, worktree.root), key: getCacheKey(worktree, task), mountId };
    }
  }

  async close(): Promise<void> {
    this.evict();
    await this.pendingDiscards;
  }

  private evict(): void {
    const pendingDiscard = this.entry?.session.then((session) => session?.discard());
    this.pendingDiscards = Promise.all([this.pendingDiscards, pendingDiscard]).then(() => {});
    this.entry = undefined;
  }
}

/** Discards `session` if renewal fails, or if the context files in `directory` change during it. */
export async function renewSession(session: AgentSession, directory: string): Promise<AgentSession | undefined> {
  const before = readContextFiles(directory);
  if ((await session.renew()) && readContextFiles(directory) === before) return session;
  await session.discard();
  return undefined;
}

/** A session is bound to its agent and limits when it opens, and a lane's settings may change between tasks. */
function getCacheKey({ host: { settings }, root }: ManagedWorktree, task: Task): string {
  const { stallTimeout, iterationTimeout, sandbox, sandboxPaths, passEnv } = settings;
  return JSON.stringify([
    selectWorkerAgent(settings, task),
    stallTimeout,
    iterationTimeout,
    sandbox,
    sandboxPaths,
    passEnv,
    readContextFiles(root),
  ]);
}
