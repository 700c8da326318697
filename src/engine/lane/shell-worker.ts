import { join } from "node:path";
import { completeStep, readStatus } from "../../tasks/status.js";
import type { TurnResult } from "./agent-turn.js";
import { runCommand } from "./command.js";
import type { IterationContext } from "./iteration-context.js";
import { isStepComplete } from "./progress.js";

/** Runs the `sh` blocks of each incomplete step without a model, and marks the step complete if they succeed. */
export async function runShellWorker({
  worktree,
  channel,
  task,
  taskDirectory,
}: IterationContext): Promise<TurnResult> {
  const readStatusFile = (): string => taskDirectory.read("STATUS.md") ?? "";
  const env = { ORCH_ROLE: "worker", ORCH_TASK_ID: task.id, ORCH_TASK_DIR: join(worktree.visibleRoot, task.dir) };
  const completedSteps = new Set(
    readStatus(readStatusFile())
      .steps.filter(isStepComplete)
      .map(({ number }) => number),
  );
  for (const step of task.steps.filter(({ number }) => !completedSteps.has(number))) {
    if (channel.getControlState().wrapUp) return { kind: "stopped" };
    for (const script of step.scripts) {
      const call = { role: "worker", id: `step-${step.number}-${Date.now()}` };
      channel.writeTranscript({ at: Date.now(), ...call, type: "tool", name: "sh", input: script });
      const result = await runCommand(worktree, channel, `Step ${step.number}`, ["sh", "-ec", script], { env });
      if (result.kind !== "exited") return result;
      channel.writeTranscript({
        at: Date.now(),
        ...call,
        type: "result",
        output: result.output,
        failed: !result.passed,
      });
      // The same script would fail the same way again.
      if (!result.passed) return { kind: "failed", reason: result.output };
    }
    taskDirectory.write("STATUS.md", completeStep(readStatusFile(), step.number));
    if (taskDirectory.has(".BLOCKED")) return { kind: "finished", text: "" };
  }
  taskDirectory.write(".DONE", "");
  return { kind: "finished", text: "" };
}
