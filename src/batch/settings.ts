import type { Budget, Settings } from "../engine/settings.js";
import { isInstalled } from "../process/find-program.js";
import type { Project } from "../project/project.js";
import { getSandboxOption, selectAgent } from "../project/select-agent.js";
import { InputError } from "../support/errors.js";
import type { Task } from "../tasks/task.js";
import { detectCommands } from "../worktrees/detect-commands.js";
import { readDirectoryFiles } from "../worktrees/project-files.js";
import type { RunRequest } from "./request.js";

const MAX_LANES = 256;
const MAX_TIMEOUT_SECONDS = 2_000_000;

/** Resolves the settings. `options` override the config, which overrides the detected commands. */
export function resolveSettings(project: Project, { options, pi }: Pick<RunRequest, "options" | "pi">): Settings {
  const { config, repo } = project;
  const detected = detectCommands(readDirectoryFiles(repo.root));
  const agent = (role: keyof Settings["agents"]): Settings["agents"]["worker"] =>
    selectAgent(role, project, options, { pi });
  if (options.verifyCmd?.trim() === "")
    throw new InputError('--verify-cmd is empty. To verify nothing, set "verify": false in orch.config.json.');
  return {
    lanes: validateRange("--lanes", options.lanes, 1, MAX_LANES) ?? config.lanes,
    agents: { worker: agent("worker"), reviewer: agent("reviewer"), merger: agent("merger") },
    verify: (options.verifyCmd ?? config.verify ?? detected.verify) || null,
    setup: (config.setup ?? detected.setup) || null,
    detected: { verify: (options.verifyCmd ?? config.verify) === undefined, setup: config.setup === undefined },
    sandbox: getSandboxOption(options) ?? config.sandbox ?? "workspace-write",
    sandboxPaths: { read: config.sandboxPaths?.read ?? [], write: config.sandboxPaths?.write ?? [] },
    verifyTimeout:
      validateRange("--verify-timeout", options.verifyTimeout, 0.1, MAX_TIMEOUT_SECONDS) ?? config.verifyTimeout,
    verifyIdleTimeout:
      validateRange("--verify-idle-timeout", options.verifyIdleTimeout, 0.1, MAX_TIMEOUT_SECONDS) ??
      config.verifyIdleTimeout,
    stallTimeout: config.stallTimeout,
    iterationTimeout: config.iterationTimeout,
    maxIterations: config.maxIterations,
    budget: parseBudget("--budget", options.budget ?? config.budget),
    taskBudget: parseBudget("--task-budget", options.taskBudget ?? config.taskBudget),
    hooks: config.hooks ?? true,
    passEnv: config.passEnv ?? [],
    quick: options.quick ?? false,
    test: options.test ?? false,
  };
}

function validateRange(option: string, value: number | undefined, min: number, max: number): number | undefined {
  if (value === undefined || (value >= min && value <= max)) return value;
  throw new InputError(`${option} is ${value}. It must be from ${min} to ${max}.`);
}

/** A plain number is dollars. With k, M or the word, it is tokens. */
export function parseBudget(option: string, value: string | number | undefined): Budget | undefined {
  if (value === undefined) return undefined;
  const [, dollars, number, scale, tokens] =
    String(value)
      .trim()
      .match(/^(\$)?(\d*\.?\d+)\s*([km])?\s*(tokens)?$/i) ?? [];
  const amount = Number(number) * (scale ? (scale.toLowerCase() === "k" ? 1e3 : 1e6) : 1);
  if (!(amount > 0) || (dollars && tokens))
    throw new InputError(`${option} is "${value}". Give dollars (5) or tokens ("2M tokens").`);
  return { unit: !dollars && (scale || tokens) ? "tokens" : "dollars", amount };
}

/** The roles that `tasks` are certain to need. */
const listNeededRoles = ({ test }: Settings, tasks: readonly Task[]): ("worker" | "reviewer")[] => [
  ...(tasks.some((task) => task.agent !== "shell") ? (["worker"] as const) : []),
  ...(test || tasks.some((task) => task.reviewLevel > 0) ? (["reviewer"] as const) : []),
];

/**
 * Decides what happens where no sandbox can start. Shell tasks are the user's own code, so a batch of only those runs
 * without one, and the result is a note that says so. Any other batch that needs the sandbox is refused.
 */
export function requireSandbox(settings: Settings, tasks: readonly Task[], sandboxError: string | undefined): string[] {
  if (sandboxError === undefined) return [];
  const roles = listNeededRoles(settings, tasks);
  const modes = [...roles.map((role) => settings.agents[role].sandbox), settings.sandbox];
  if (modes.every((mode) => mode === "danger-full-access")) return [];
  if (roles.length > 0) throw new InputError(sandboxError);
  settings.sandbox = "danger-full-access";
  return ["No sandbox can start here (see: orch doctor). These tasks use no agent, so they run without one."];
}

/** Refuses to start a batch that needs an agent which is not installed. */
export function requireAgents(settings: Settings, tasks: readonly Task[], env: NodeJS.ProcessEnv): void {
  for (const role of listNeededRoles(settings, tasks)) {
    const { agent, program } = settings.agents[role];
    if (typeof agent !== "string" || program || isInstalled(agent, env)) continue;
    throw new InputError(
      `The ${role} is ${agent}, which is not installed. Install pi, Codex or Claude Code, or set "agent" in orch.config.json. See: orch doctor`,
    );
  }
}
