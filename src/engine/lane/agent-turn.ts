import type {
  AgentConfig,
  AgentEvent,
  AgentResult,
  AgentSession,
  AgentTurn,
  Role,
  SessionSetup,
} from "../../agents/agent.js";
import { createAgent } from "../../agents/index.js";
import { explainDenial } from "../../sandbox/denials.js";
import { createDiskFullFailure, DISK_FULL_PATTERN } from "../errors.js";
import type { TaskChannel } from "../lane.js";
import type { TaskStop } from "../outcome.js";
import type { ManagedWorktree } from "./managed-worktree.js";

export function openSession(
  worktree: ManagedWorktree,
  role: Role,
  choice: AgentConfig,
  instructions: string,
  options: Pick<SessionSetup, "runsCommands" | "lasting"> = {},
): AgentSession {
  const { stallTimeout, iterationTimeout } = worktree.host.settings;
  const limits = { stall: stallTimeout * 1000, total: iterationTimeout * 1000 };
  const context = worktree.createLaunchContext({ choice, role, runsCommands: options.runsCommands });
  return createAgent(choice).open({ role, ...context, instructions, limits, ...options });
}

const MAX_DENIAL_NOTICES = 3;

/** What a command printed: a tool's result, or the agent's own stderr. */
const getOutput = (event: AgentEvent): string =>
  event.type === "result" ? event.output : event.type === "notice" ? event.text : "";

export type TurnResult =
  Extract<AgentResult, { kind: "finished" }> | { kind: "agent-failed"; message: string } | TaskStop;

/** Runs `turn` in `session`, writing its events to the transcript and its usage to the journal. */
export async function runTurn(
  worktree: ManagedWorktree,
  session: AgentSession,
  role: Role,
  turn: AgentTurn,
  channel: TaskChannel,
): Promise<TurnResult> {
  worktree.markUsed();
  const prompt = worktree.host.mask(turn.prompt);
  const isSandboxed = role !== "planner" && worktree.host.settings.agents[role].sandbox !== "danger-full-access";
  const denials = new Set<string>();
  const onEvent = (event: AgentEvent): void => {
    if (event.type === "usage") channel.emit({ type: "task.spent", role, spend: event.usage });
    else channel.writeTranscript({ at: Date.now(), role, ...event });
    const denial = isSandboxed ? explainDenial(getOutput(event), { requirePath: true }) : undefined;
    if (denial && denials.size < MAX_DENIAL_NOTICES && !denials.has(denial))
      channel.emit({ type: "notice", text: denial });
    if (denial) denials.add(denial);
    turn.onEvent?.(event);
  };
  channel.writeTranscript({ at: Date.now(), role, type: "prompt", text: prompt });
  const result = await session.run({ signal: channel.signal, ...turn, prompt, onEvent });
  if (result.kind !== "failed") return result;
  channel.writeTranscript({ at: Date.now(), role, type: "notice", text: result.message });
  return DISK_FULL_PATTERN.test(result.message)
    ? createDiskFullFailure()
    : { kind: "agent-failed", message: result.message };
}
