import { readFileSync } from "node:fs";
import { posix } from "node:path";
import * as z from "zod";
import { type Config, configSchema } from "../config/schema.js";
import { listDirectory } from "../support/files.js";
import { getPackagePath } from "../support/package.js";
import { parsePrompt } from "../tasks/prompt.js";
import { ensureStatus } from "../tasks/status.js";
import { detectCommands } from "../worktrees/detect-commands.js";
import { readDirectoryFiles } from "../worktrees/project-files.js";

/** Contents by path in the repository. */
export type FileContentsByPath = Record<string, string>;

/** Beside the config, so that editors find it on every machine, and offline. */
export const SCHEMA_FILE = ".orch/config.schema.json";
const EXAMPLES = "taskplane-tasks";

const formatJson = (value: unknown): string => `${JSON.stringify(value, null, 2)}\n`;
const readTemplate = (...path: string[]): string => readFileSync(getPackagePath(EXAMPLES, ...path), "utf8");

export const renderConfigSchema = (): string =>
  formatJson(z.toJSONSchema(configSchema, { target: "draft-7", io: "input" }));

/** `full` is the effective config. It has no default agent, because a batch started from pi uses that session's. */
export function renderConfig(root: string, tasks: string[], full: Config | undefined): string {
  const explicitSettings = full && { ...detectCommands(readDirectoryFiles(root)), ...full, areas: undefined };
  const baseSettings = { $schema: `./${SCHEMA_FILE}`, tasks };
  return formatJson({ ...baseSettings, ...explicitSettings, ...baseSettings });
}

export const createContextFile = (area: string): FileContentsByPath => ({
  [posix.join(area, "CONTEXT.md")]: readTemplate("CONTEXT.md"),
});

export function createExampleFiles(area: string): FileContentsByPath {
  const names = listDirectory(getPackagePath(EXAMPLES)).filter((name) => name.startsWith("EXAMPLE-"));
  const files = names.sort().flatMap((name) => {
    const dir = posix.join(area, name);
    const [file, prompt] = [`${dir}/PROMPT.md`, readTemplate(name, "PROMPT.md")];
    const status = ensureStatus(parsePrompt(prompt, { file, dir }).task, undefined);
    return [
      [file, prompt],
      [`${dir}/STATUS.md`, status],
    ];
  });
  return Object.fromEntries(files);
}
