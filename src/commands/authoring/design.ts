import { resolve } from "node:path";
import {
  checkDesignUsage,
  createDesignFile,
  exportDesignTokens,
  lintDesignFile,
  readValidDesign,
} from "../../authoring/design/actions.js";
import { runDesignCli } from "../../authoring/design/cli.js";
import { DESIGN_FILE } from "../../authoring/design/lint.js";
import { getRelativePath } from "../../authoring/files.js";
import { listFrontendFiles } from "../../batch/dev/frontend-files.js";
import { bindPlanner, type PlannerJob } from "../../batch/planner-session.js";
import { openProject } from "../../project/project.js";
import type { AgentArgs } from "../../project/select-agent.js";
import { formatProblem, isError, type Problem } from "../../support/errors.js";
import { formatCount } from "../../support/text.js";
import type { CommandContext, CommandReply } from "../command.js";

interface Args extends AgentArgs {
  action: keyof typeof ACTIONS | "spec";
  words?: string[];
  format?: string;
  prefix?: string;
  rules?: boolean;
  quick?: boolean;
  force?: boolean;
}

type ProblemsReply = CommandReply<{ problems: Problem[] }>;
type DesignData = { problems: Problem[] } | { format: string; output: string } | { spec: string };

const ACTIONS = { create: handleCreate, lint: handleLint, check: handleCheck, export: handleExport };

export async function handleDesignCommand(args: Args, context: CommandContext): Promise<CommandReply<DesignData>> {
  if (args.action !== "spec")
    return ACTIONS[args.action](args, { project: await openProject(context), options: args, context });
  const spec = await runDesignCli("spec", ...(args.rules ? ["--rules"] : []));
  return { data: { spec }, text: spec };
}

async function handleCreate({ words = [], force }: Args, job: PlannerJob): Promise<ProblemsReply> {
  const { project, context } = job;
  const request = { preferences: words.join(" "), force };
  const { problems, backupFile } = await createDesignFile(project.repo, request, bindPlanner(job), context.say);
  const backupNote = backupFile ? ` The one before is kept as ${getRelativePath(context.cwd, backupFile)}.` : "";
  return createProblemsReply(problems, `Wrote ${DESIGN_FILE}.${backupNote}`);
}

async function handleLint(
  { words: [path] = [] }: Args,
  { project: { repo }, context }: PlannerJob,
): Promise<ProblemsReply> {
  const file = path ? getRelativePath(repo.root, resolve(context.cwd, path)) : DESIGN_FILE;
  return createProblemsReply(await lintDesignFile(repo.root, file), `Linted ${file}.`);
}

async function handleCheck({ words = [], quick }: Args, job: PlannerJob): Promise<ProblemsReply> {
  const { repo } = job.project;
  const text = await readValidDesign(repo.root);
  const files = await listFrontendFiles(repo, words, job.context.cwd);
  const problems = await checkDesignUsage(repo.root, text, files, quick ? undefined : bindPlanner(job));
  return createProblemsReply(problems, `Checked ${formatCount(files.length, "frontend file")} against ${DESIGN_FILE}.`);
}

async function handleExport(
  { words = [], format = words[0] ?? "css-tailwind", prefix }: Args,
  { project }: PlannerJob,
): Promise<CommandReply<DesignData>> {
  const output = await exportDesignTokens(project.repo.root, format, prefix);
  return { data: { format, output }, text: output };
}

function createProblemsReply(problems: Problem[], action: string): ProblemsReply {
  const errorCount = problems.filter(isError).length;
  const summary = `${action} ${formatCount(errorCount, "error")}, ${formatCount(problems.length - errorCount, "warning")}.`;
  return {
    data: { problems },
    text: [...problems.map(formatProblem), summary].join("\n"),
    exitCode: errorCount > 0 ? 1 : 0,
  };
}
