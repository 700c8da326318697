import type { VerifyRecord } from "../../journal/events.js";
import type { TaskChannel, VerifyRequest, VerifyResult } from "../lane.js";
import type { TaskStop } from "../outcome.js";
import { type CommandResult, runCommand } from "./command.js";
import type { ManagedWorktree } from "./managed-worktree.js";

/** Runs setup and verify as in a fresh clone of `request.commit`. A failure other than a timeout is retried once. */
export async function verifyCommit(
  worktree: ManagedWorktree,
  request: VerifyRequest,
  channel: TaskChannel,
): Promise<VerifyResult> {
  const startTime = Date.now();
  const createResult = (result: VerifyRecord["result"], output?: string): VerifyResult => ({
    kind: "verified",
    verify: { result, milliseconds: Date.now() - startTime, output },
  });
  const first = await runVerifyAttempt(worktree, request, channel);
  if (first.kind !== "exited") return first;
  if (first.passed) return createResult("passed");
  if (first.timedOut) return createResult("failed", first.output);
  const second = await runVerifyAttempt(worktree, request, channel);
  if (second.kind !== "exited") return second;
  return second.passed ? createResult("flaky", first.output) : createResult("failed", second.output);
}

async function runVerifyAttempt(
  worktree: ManagedWorktree,
  { commit, commands, label }: VerifyRequest,
  channel: TaskChannel,
): Promise<CommandResult | TaskStop> {
  channel.writeOutput(`\n=== ${label} (${commit.slice(0, 8)})\n`);
  const failure = await worktree.prepare({ commit, base: commit }, commands.setup, channel);
  worktree.markUsed();
  const result = failure ?? (await runCommand(worktree, channel, "verify", commands.verify, { watchIdle: true }));
  // A test runner passes when it finds no tests.
  if (result.kind !== "exited" || !result.passed || worktree.files.isLinked()) return result;
  return { ...result, passed: false, output: "The worktree, or its .git, was deleted while verify ran." };
}
