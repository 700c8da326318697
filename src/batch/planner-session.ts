import { join } from "node:path";
import { createAgent } from "../agents/index.js";
import {
  createPlanner,
  PlannerError,
  type PlannerPromptFunction,
  type PlannerScopeFunction,
} from "../authoring/planner.js";
import { createLaunchContext, resolveSandboxPaths } from "../engine/lane/launch-context.js";
import { withHostContext } from "../engine/lane/with-host-context.js";
import type { CommandContext } from "../project/command-context.js";
import type { Project } from "../project/project.js";
import { type AgentArgs, selectAgent } from "../project/select-agent.js";
import { InputError, isError } from "../support/errors.js";
import { resolveSettings } from "./settings.js";

export interface PlannerJob {
  project: Project;
  options: AgentArgs;
  context: CommandContext;
  /** A temporary copy of the project, in which the planner may run commands. Without it, the planner is read-only. */
  scratch?: string;
}

/** Runs `use` with a planner. Ctrl-C or the end of `use` aborts all of its sessions, including concurrent ones. */
export async function withPlanner<T>(
  { project, options, context, scratch }: PlannerJob,
  use: (ask: PlannerPromptFunction) => Promise<T>,
): Promise<T> {
  const { repo, config, problems } = project;
  if (problems.some(isError)) throw new InputError(problems.filter(isError));
  const choice = selectAgent("planner", project, options, context);
  const settings = resolveSettings(project, { options, pi: context.pi });
  return withHostContext(repo, settings, context, (host, { signal }) => {
    const isSandboxed = choice.sandbox !== "danger-full-access";
    if (isSandboxed && host.sandboxError) throw new PlannerError(`The planner cannot run. ${host.sandboxError}`);
    const runsCommands = scratch !== undefined;
    const launchContext = createLaunchContext(host, {
      root: scratch ?? repo.root,
      agent: { choice, role: "planner", runsCommands },
      isSandboxed,
      isMounted: runsCommands && isSandboxed && !!host.sandbox?.canMountAtCheckout(resolveSandboxPaths(host)),
      tempDirectory: join(host.scratch, "planner"),
      cache: "agents",
    });
    const limits = { stall: config.stallTimeout * 1000, total: config.iterationTimeout * 1000 };
    return use(createPlanner(createAgent(choice), { ...launchContext, runsCommands, mask: host.mask, limits, signal }));
  });
}

export function bindPlanner(job: PlannerJob): PlannerScopeFunction {
  return (use) => withPlanner(job, use);
}
