import coerceVersion from "semver/functions/coerce.js";
import satisfies from "semver/functions/satisfies.js";
import { AGENT_NAMES, type AgentConfig, ROLES, type Role } from "../agents/agent.js";
import { checkAgent } from "../agents/check.js";
import { resolveCommit } from "../git/objects.js";
import { readGitSettings } from "../git/settings.js";
import { getGitVersion } from "../git/setup.js";
import { listPlanProblems, type Plan } from "../plan/plan.js";
import { isInstalled } from "../process/find-program.js";
import { probeSandbox } from "../sandbox/index.js";
import { formatProblem, isError, type Problem } from "../support/errors.js";
import { formatCount } from "../support/text.js";
import type { CommandContext } from "./command-context.js";
import type { Project } from "./project.js";
import { getProjectCommands } from "./project-commands.js";
import { createAgentEnv, selectAgent } from "./select-agent.js";

export interface DoctorCheck {
  name: string;
  /** With a `failed` one, a batch would not work. */
  status: "ok" | "warning" | "failed";
  detail: string;
}

/** The backlog as a run would find it. */
export interface TaskScanResult {
  source: string;
  taskCount: number;
  problems: Problem[];
  plan: Plan;
  /** Shown when there are no tasks. */
  emptyMessage: string;
}

/** `git merge-tree --write-tree` requires 2.38, and 2.39 is the oldest tested version. */
const MIN_GIT_VERSION = "2.39";
const MIN_NODE_VERSION = "26";
const MAX_PROBLEM_COUNT = 5;

function checkVersion(name: string, version: string | undefined, minVersion: string): DoctorCheck {
  if (version && satisfies(coerceVersion(version) ?? "", `>=${minVersion}`))
    return { name, status: "ok", detail: version };
  const cause = version ? `${version} is too old.` : "It is not on the PATH.";
  return { name, status: "failed", detail: `${cause} Install ${name} ${minVersion} or later.` };
}

export const checkPrograms = async ({ cwd, env }: CommandContext): Promise<DoctorCheck[]> => [
  checkVersion("node", process.versions.node, MIN_NODE_VERSION),
  checkVersion("git", await getGitVersion({ root: cwd, env }), MIN_GIT_VERSION),
];

export async function checkRepository({ repo }: Project): Promise<DoctorCheck[]> {
  const name = "repository";
  if (!(await resolveCommit(repo, "HEAD"))) {
    return [{ name, status: "failed", detail: "It has no commit for a batch to start from. Make one first." }];
  }
  const { identity } = await readGitSettings(repo);
  if (identity.GIT_AUTHOR_EMAIL !== "orchard@localhost") return [{ name, status: "ok", detail: repo.root }];
  return [{ name, status: "warning", detail: "git has no user.email, so commits will be by orchard@localhost." }];
}

function createProblemCheck(name: string, summary: string, problems: readonly Problem[]): DoctorCheck {
  const errors = problems.filter(isError);
  const shown = (errors.length > 0 ? errors : problems).slice(0, MAX_PROBLEM_COUNT);
  const more = problems.length > shown.length ? [`orch lint shows ${problems.length - shown.length} more.`] : [];
  const status = errors.length > 0 ? "failed" : problems.length > 0 ? "warning" : "ok";
  return { name, status, detail: [summary, ...shown.map(formatProblem), ...more].join("\n") };
}

export const checkConfig = async ({ file, problems }: Project): Promise<DoctorCheck[]> => [
  createProblemCheck("config", file ?? "No file, so the defaults apply.", problems),
];

export function checkTasks(project: Project, survey: TaskScanResult): DoctorCheck[] {
  const { source, taskCount, plan, emptyMessage } = survey;
  const configProblems = new Set(project.problems.map(formatProblem));
  const problems = listPlanProblems(plan, survey.problems).filter(
    (problem) => !configProblems.has(formatProblem(problem)),
  );
  if (taskCount + problems.length === 0) return [{ name: "tasks", status: "warning", detail: emptyMessage }];
  const summary = `${formatCount(taskCount, "task")} from ${source}, ${plan.tasks.length} to run, ${plan.held.length} held.`;
  return [createProblemCheck("tasks", summary, problems)];
}

export async function checkCommands(project: Project): Promise<DoctorCheck[]> {
  const { verify, setup } = getProjectCommands(project);
  const formatCommand = ({ command, detected }: typeof verify): string => `${command}${detected ? " (detected)" : ""}`;
  const unverified = `Nothing verifies a task before it lands: ${verify.detected ? "no tests were found" : "verify is turned off"}. Set "verify" in orch.config.json.`;
  return [
    {
      name: "verify",
      status: verify.command ? "ok" : "warning",
      detail: verify.command ? formatCommand(verify) : unverified,
    },
    { name: "setup", status: "ok", detail: setup.command ? formatCommand(setup) : "None." },
  ];
}

export async function checkSandbox({ repo, config }: Project): Promise<DoctorCheck[]> {
  const name = "sandbox";
  if (config.sandbox === "danger-full-access")
    return [
      {
        name,
        status: "warning",
        detail: "It is switched off, so agents, setup and verify can change any of your files.",
      },
    ];
  const { error } = await probeSandbox(repo.env);
  return [
    error
      ? { name, status: "failed", detail: error }
      : { name, status: "ok", detail: "Agents, setup, hooks and verify run in it." },
  ];
}

/** Checks each role's agent, then every other installed agent. Roles with identical results share one check. */
export async function checkAgents(project: Project, context: CommandContext): Promise<DoctorCheck[]> {
  const processOptions = { cwd: project.repo.root, env: createAgentEnv(context.env) };
  const selections = ROLES.map((role) => ({ role, choice: selectAgent(role, project, {}, context) }));
  const results = await Promise.all(selections.map(({ role, choice }) => checkChoice(choice, role)));
  const rolesByResult = new Map<string, Role[]>();
  for (const [index, { role }] of selections.entries())
    rolesByResult.getOrInsert(JSON.stringify(results[index]), []).push(role);
  const unusedAgents = AGENT_NAMES.filter(
    (name) => isInstalled(name, processOptions.env) && !selections.some(({ choice }) => choice.agent === name),
  );
  const others = unusedAgents.map(async (agent): Promise<DoctorCheck> => {
    const { status, detail } = await checkChoice(selectAgent("worker", project, { agent }, context), "worker");
    return { name: "also installed", status: status === "ok" ? "ok" : "warning", detail };
  });
  return [
    ...[...rolesByResult].map(([result, roles]) => ({
      name: rolesByResult.size > 1 ? roles.join(", ") : "agent",
      ...JSON.parse(result),
    })),
    ...(await Promise.all(others)),
  ];

  async function checkChoice(choice: AgentConfig, role: Role): Promise<Omit<DoctorCheck, "name">> {
    const { name, version, reach, problem } = await checkAgent(choice, role, processOptions);
    if (problem) return { status: "failed", detail: problem };
    const agent = [name, version, choice.model && `with ${choice.model}`].filter(Boolean).join(" ");
    return { status: "ok", detail: `${agent}\n${reach}` };
  }
}
