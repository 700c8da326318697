import type { CleanupResult } from "../../batch/clean.js";
import { applyUninstallPlan, planUninstall } from "../../batch/uninstall.js";
import { openProject } from "../../project/project.js";
import { InputError } from "../../support/errors.js";
import type { CommandContext, CommandReply } from "../command.js";
import { formatCleanupResult } from "./clean.js";

export interface UninstallArgs {
  dryRun?: boolean;
  yes?: boolean;
  removeTasks?: boolean;
}

const PACKAGE_HINT =
  "To remove the package too: npm uninstall -g pi-orchard, or pi remove with the source that you installed it from.";

export async function handleUninstallCommand(
  args: UninstallArgs,
  context: CommandContext,
): Promise<CommandReply<CleanupResult>> {
  const { dryRun, yes, removeTasks } = args;
  const project = await openProject(context);
  const plan = planUninstall(project, removeTasks);
  const pathList = plan.paths.length > 0 ? `, and ${plan.paths.join(", ")}` : "";
  if (!dryRun && !yes && !(await context.confirm?.(`Remove Orchard's lanes, journals and logs${pathList}?`)))
    throw new InputError("Nothing was removed. List what would be removed with --dry-run, and confirm with --yes.");
  const result = await applyUninstallPlan(project.repo, plan, dryRun);
  return { data: result, text: `${formatCleanupResult(result, dryRun)}\n${PACKAGE_HINT}` };
}
