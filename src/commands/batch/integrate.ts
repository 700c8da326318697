import { type IntegrateOptions, type IntegrationRecord, integrateBranch } from "../../batch/integrate/integrate.js";
import type { BranchPullRequest } from "../../landing/pull-request/branch-pull-request.js";
import { formatCount, formatList } from "../../support/text.js";
import type { CommandContext, CommandReply } from "../command.js";

export type IntegrateArgs = IntegrateOptions;

export type IntegrateData =
  | { integrated: true; branch: string; commit: string; tasks: string[] }
  | { integrated: false; branch: string; reason: string }
  | BranchPullRequest;

export async function handleIntegrateCommand(
  args: IntegrateArgs,
  context: CommandContext,
): Promise<CommandReply<IntegrateData>> {
  const result = await integrateBranch(args, context);
  if (result.kind === "pull-request") {
    const { branch, base, url } = result.pullRequest;
    return { data: result.pullRequest, text: `${branch} has a pull request into ${base}: ${url}` };
  }
  if (result.kind === "refused") {
    const { branch, reason } = result;
    return { data: { integrated: false, branch, reason }, text: `${reason}\nYour checkout is as it was.`, exitCode: 1 };
  }
  const { branch, commit, landedIds, sourceErrors } = result;
  const data = { integrated: true as const, branch, commit, tasks: landedIds };
  if (sourceErrors.length === 0) return { data, text: formatIntegration(result) };
  const text = `${formatIntegration(result)}\nThe tasks could not be marked done: ${sourceErrors.join("\n")}\nRun orch integrate again to retry that.`;
  return { data, text, exitCode: 1 };
}

function formatIntegration({
  branch,
  workingBranch,
  method,
  commit,
  landedIds,
  unfinishedIds,
}: IntegrationRecord): string {
  const target = workingBranch ?? "HEAD";
  if (!method) return `${branch} is already in ${target}.`;
  const taskList = landedIds.length > 0 ? `: ${formatList(landedIds, 10)}` : "";
  return [
    `Integrated ${formatCount(landedIds.length, "task")} into ${target} (${method}, ${commit.slice(0, 7)})${taskList}.`,
    ...(unfinishedIds.length > 0 ? [`Not done: ${formatList(unfinishedIds)}. See: orch status`] : []),
  ].join("\n");
}
