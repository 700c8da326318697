import type { AgentConfig, AgentSession } from "../../agents/agent.js";
import instructions from "../../agents/prompts/worker.md?raw";
import type { Task } from "../../tasks/task.js";
import { appendAmendments } from "../gates/definition.js";
import type { Settings } from "../settings.js";
import { openSession, runTurn, type TurnResult } from "./agent-turn.js";
import type { IterationContext } from "./iteration-context.js";
import type { ManagedWorktree } from "./managed-worktree.js";
import { buildWorkerPrompt, formatUserMessage, GRACEFUL_STOP_PROMPT } from "./prompt.js";

/** The grace period after a stop request: for a session that accepts the stop prompt, and for one that does not. */
const [STOP_GRACE_MS, UNSTEERABLE_STOP_GRACE_MS] = [60_000, 10_000];

export const selectWorkerAgent = ({ agents: { worker } }: Settings, task: Task): AgentConfig =>
  task.model ? { ...worker, model: task.model } : worker;

export const openWorkerSession = (worktree: ManagedWorktree, task: Task): AgentSession =>
  openSession(worktree, "worker", selectWorkerAgent(worktree.host.settings, task), instructions, { lasting: true });

/** Runs one worker turn, forwarding user messages and stop requests. Calls `onWorkerStarted` on the first event. */
export async function runWorker(
  iteration: IterationContext,
  session: AgentSession,
  onWorkerStarted?: () => void,
): Promise<TurnResult> {
  const { worktree, channel, taskDirectory, task } = iteration;
  const stopController = new AbortController();
  let timer: NodeJS.Timeout | undefined;

  /** Persists `messages` as amendments, so that later sessions and reviewers see them. */
  const recordMessages = (messages: string[]): void => {
    if (messages.length === 0) return;
    taskDirectory.write(
      "PROMPT.md",
      appendAmendments(taskDirectory.read("PROMPT.md") ?? iteration.request.original.prompt, messages),
    );
    channel.emit({ type: "task.heard", count: messages.length });
  };
  const applyControlState = (): void => {
    const { messages, wrapUp } = channel.getControlState();
    const text = messages.map(formatUserMessage).join("\n\n");
    if (text && session.steer(text)) {
      channel.writeTranscript({ at: Date.now(), role: "worker", type: "prompt", text });
      recordMessages(messages);
    }
    if (wrapUp)
      timer ??= setTimeout(
        () => stopController.abort(),
        session.steer(GRACEFUL_STOP_PROMPT) ? STOP_GRACE_MS : UNSTEERABLE_STOP_GRACE_MS,
      );
  };

  let hasStarted = false;
  const onEvent = (): void => {
    if (!hasStarted) onWorkerStarted?.();
    hasStarted = true;
  };

  const { messages, wrapUp } = channel.getControlState();
  if (wrapUp) stopController.abort();
  const prompt = buildWorkerPrompt(iteration.request, messages, iteration.verifyCommand);
  recordMessages(messages);
  using cleanup = new DisposableStack();
  cleanup.defer(channel.onControlChange(applyControlState));
  cleanup.defer(() => clearTimeout(timer));
  const signal = AbortSignal.any([channel.signal, stopController.signal]);
  return await runTurn(
    worktree,
    session,
    "worker",
    { prompt, task: { id: task.id, dir: task.dir }, signal, onEvent },
    channel,
  );
}
