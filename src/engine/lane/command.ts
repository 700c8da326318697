import { join } from "node:path";
import { runProgram } from "../../process/run.js";
import { explainDenial } from "../../sandbox/denials.js";
import { createDiskFullFailure, createHostFailure, DISK_FULL_PATTERN } from "../errors.js";
import type { TaskChannel } from "../lane.js";
import type { TaskStop } from "../outcome.js";
import { isDiskLow } from "./disk-space.js";
import type { HostContext } from "./host-context.js";
import type { LaunchContext } from "./launch-context.js";
import { OutputExcerpt } from "./output-excerpt.js";

/** The members of a `ManagedWorktree` that a command needs. */
interface CommandWorktree {
  readonly root: string;
  readonly host: HostContext;
  readonly isMounted: boolean;
  createLaunchContext(): LaunchContext;
}

export interface CommandResult {
  kind: "exited";
  passed: boolean;
  timedOut: boolean;
  /** The exit description and an excerpt of the output. */
  output: string;
}

export interface CommandOptions {
  /** Applies `verifyIdleTimeout`. Installs and builds may produce no output for a long time. */
  watchIdle?: boolean;
  env?: NodeJS.ProcessEnv;
  /** Relative to the worktree. */
  cwd?: string;
}

/** Runs one of the project's commands in a worktree, with its output going to the task's log. */
export async function runCommand(
  worktree: CommandWorktree,
  channel: TaskChannel,
  label: string,
  command: string | string[],
  options: CommandOptions = {},
): Promise<CommandResult | TaskStop> {
  const { settings, mask } = worktree.host;
  const excerpt = new OutputExcerpt();
  channel.writeOutput(`\n--- ${label}: ${[command].flat().join(" ")}\n`);
  const { cwd, env, wrapper } = worktree.createLaunchContext();
  let denial: string | undefined;
  const { exitCode, ended, startError } = await runProgram({
    command,
    cwd: join(cwd, options.cwd ?? ""),
    env: { ...env, ...options.env },
    wrapper,
    signal: channel.signal,
    timeout: settings.verifyTimeout * 1000,
    idleTimeout: options.watchIdle ? settings.verifyIdleTimeout * 1000 : undefined,
    onOutput(text) {
      channel.writeOutput(text);
      excerpt.add(text);
      if (wrapper) denial ??= explainDenial(text) ?? explainHiddenCheckout(worktree, text);
    },
  });
  if (ended === "aborted") return { kind: "stopped" };
  if (startError) return createHostFailure(`The sandbox did not start for ${label}: ${startError}`);
  const exitDescription = {
    exit: exitCode === undefined ? "was killed" : `exited with status ${exitCode}`,
    timeout: `timed out after ${settings.verifyTimeout} s (--verify-timeout)`,
    idle: `timed out after ${settings.verifyIdleTimeout} s with no output (--verify-idle-timeout)`,
    missing: "could not be started",
  }[ended];
  channel.writeOutput(`--- ${label} ${exitDescription}\n`);
  const output = mask(
    [`${label} ${exitDescription}`, String(excerpt), exitCode !== 0 && denial].filter(Boolean).join("\n"),
  );
  // Test output may match the pattern by coincidence, so free space is checked too.
  if (exitCode !== 0 && DISK_FULL_PATTERN.test(output) && [worktree.root, worktree.host.scratch].some(isDiskLow))
    return createDiskFullFailure();
  return { kind: "exited", passed: exitCode === 0, timedOut: ended === "timeout" || ended === "idle", output };
}

function explainHiddenCheckout(worktree: CommandWorktree, output: string): string | undefined {
  const { root } = worktree.host.repo;
  if (!output.includes(root) || worktree.isMounted) return undefined;
  return `The command refers to your checkout, ${root}, which the sandbox hides so that it is not tested by mistake. Make "setup" install into the worktree, as "uv sync" does, and use relative paths.`;
}
