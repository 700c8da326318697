import { ROLES } from "../../agents/agent.js";
import { openProject } from "../../project/project.js";
import { getProjectCommands } from "../../project/project-commands.js";
import { selectAgent } from "../../project/select-agent.js";
import { formatProblem, isError, type Problem } from "../../support/errors.js";
import { formatColumns, toSingleLine } from "../../support/text.js";
import type { Handler } from "../command.js";

export interface EffectiveConfig {
  file: string | null;
  settings: Record<string, unknown>;
  /** The keys of `settings` that were detected from the project's files. */
  detected: string[];
  problems: Problem[];
}

export const handleConfigCommand: Handler<object, EffectiveConfig> = async (_args, context) => {
  const project = await openProject(context);
  const { $schema, areas, tasks, agent, model, thinking, sandbox, roles, ...rest } = project.config;
  const commands = Object.entries(getProjectCommands(project));
  const roleAgents = ROLES.map((role) => [role, { ...selectAgent(role, project, {}, context), program: undefined }]);
  const settings = {
    tasks: areas.map(({ path }) => path),
    ...rest,
    ...Object.fromEntries(commands.map(([key, { command }]) => [key, command])),
    roles: Object.fromEntries(roleAgents),
  };
  const detected = commands.flatMap(([key, entry]) => (entry.detected ? key : []));
  const data = { file: project.file ?? null, settings, detected, problems: project.problems };
  const shown = Object.entries({ ...settings, roles: undefined }).filter(([, value]) => value !== undefined);
  const rows = [...shown, ...roleAgents].map(([key, value]) => {
    const note = !detected.includes(String(key)) ? "" : value ? " (detected)" : " (none detected)";
    return [String(key), toSingleLine(JSON.stringify(value)) + note];
  });
  const origin = project.file
    ? `From ${project.file}, with defaults:`
    : "There is no config file, so these are the defaults:";
  const text = [origin, formatColumns(rows), project.problems.map(formatProblem).join("\n")]
    .filter(Boolean)
    .join("\n\n");
  return { data, text, exitCode: project.problems.some(isError) ? 2 : 0 };
};
