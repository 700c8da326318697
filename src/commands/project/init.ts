import { applyInitPlan, CONFIG_FILE, type FileChange, type InitArgs, planInit } from "../../project/init.js";
import { openProject } from "../../project/project.js";
import type { FileContentsByPath } from "../../project/scaffold.js";
import { formatColumns } from "../../support/text.js";
import type { CommandContext, Handler } from "../command.js";

export const handleInitCommand: Handler<InitArgs, { files: FileChange[]; dryRun: boolean; backup?: string }> = async (
  args,
  context,
) => {
  const { dryRun = false } = args;
  const project = await openProject(context);
  const plan = planInit(project, args);
  const backup = dryRun ? undefined : applyInitPlan(project, plan);
  const { files, changes, retainedConfig } = plan;
  const sections = [
    formatColumns(changes.map(({ action, path }) => [action, path])),
    retainedConfig && `${retainedConfig} stays in use. With --force, ${CONFIG_FILE} takes its place.`,
    changes.some(({ action }) => action === "keep") && "Files that differ were kept. --force replaces them.",
    backup && `The replaced files are in ${backup}`,
    dryRun ? "Nothing was written." : formatNextSteps(files, context),
  ];
  return { data: { files: changes, dryRun, backup }, text: sections.filter(Boolean).join("\n\n") };
};

function formatNextSteps(files: FileContentsByPath, { frontend }: CommandContext): string {
  const example = Object.keys(files).find((path) => path.endsWith("/PROMPT.md"));
  const formatCommand = (name: string): string =>
    frontend !== "pi" ? `orch ${name}` : name.startsWith("run ") ? `/orch${name.slice(3)}` : `/orch-${name}`;
  const steps = example
    ? [
        [formatCommand(`run ${example}`), "run the first example"],
        [formatCommand("integrate"), "bring the result into your branch"],
      ]
    : [
        [formatCommand('new "Title"'), "write a task"],
        [formatCommand("plan all"), "see what would run"],
      ];
  const rows = [[formatCommand("doctor"), "check the set-up"], ...steps].map(([words = "", purpose = ""]) => [
    "",
    words,
    `# ${purpose}`,
  ]);
  return `Next:\n${formatColumns(rows)}`;
}
