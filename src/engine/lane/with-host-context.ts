import type { Repo } from "../../git/repo.js";
import { removePath } from "../../support/files.js";
import { createScratchDirectory } from "../batch/socket.js";
import { createNullChannel, type TaskChannel } from "../lane.js";
import type { Settings } from "../settings.js";
import { type HostContext, openHostContext } from "./host-context.js";

/** Selects a port range that no worktree of a batch uses. */
export const COMMAND_SLOT = 1000;

export interface InterruptSource {
  /** Calls `handler` on Ctrl-C, until the returned function is called. */
  onInterrupt?(handler: () => void): () => void;
}

/** Lets a command use worktrees and the sandbox outside any batch. Ctrl-C aborts the signal of `channel`. */
export async function withHostContext<T>(
  repo: Repo,
  settings: Settings,
  interrupts: InterruptSource,
  action: (host: HostContext, channel: TaskChannel) => Promise<T>,
): Promise<T> {
  using cleanup = new DisposableStack();
  const scratchDirectory = cleanup.adopt(createScratchDirectory(), removePath);
  const controller = new AbortController();
  const removeListener = interrupts.onInterrupt?.(() => controller.abort());
  cleanup.defer(() => removeListener?.());
  cleanup.defer(() => controller.abort());
  return await action(await openHostContext(repo, settings, scratchDirectory), createNullChannel(controller.signal));
}
