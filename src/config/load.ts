import { existsSync, readFileSync, statSync } from "node:fs";
import { isAbsolute, join, posix, relative, resolve, sep } from "node:path";
import type { Problem } from "../support/errors.js";
import type { ParsedConfig } from "./parse.js";
import type { Config } from "./schema.js";

export const CONFIG_FILE = "orch.config.json";
const TASKPLANE_FILE = ".pi/taskplane-config.json";
const TASKPLANE_YAML = ".pi/task-runner.yaml";
const MAX_CONFIG_BYTES = 1_000_000;

export const DEFAULT_TASKS_ROOT = "taskplane-tasks";

const DEFAULTS = {
  lanes: 4,
  verifyTimeout: 1800,
  verifyIdleTimeout: 300,
  stallTimeout: 600,
  iterationTimeout: 7200,
  maxIterations: 20,
};

/** The checkout's config with defaults filled in. `file` is the one that was read. */
export async function loadConfig(root: string): Promise<{ config: Config; file?: string; problems: Problem[] }> {
  const file = [CONFIG_FILE, TASKPLANE_FILE].find((name) => existsSync(join(root, name)));
  const { values, problems } = file
    ? await readConfigFile(root, file)
    : { values: {} as ParsedConfig["values"], problems: listUnsupportedFileWarnings(root) };
  const configuredAreas = values.areas ?? (values.tasks ?? [DEFAULT_TASKS_ROOT]).map((path) => ({ name: "", path }));
  const areas = configuredAreas.flatMap((area) => {
    const path = relative(root, resolve(root, area.path.replaceAll("\\", "/"))).replaceAll(sep, "/") || ".";
    if (path.split("/")[0] !== ".." && !isAbsolute(path))
      return { ...area, path, name: area.name || posix.basename(path) };
    const message = `The task folder ${area.path} is outside the repository.`;
    problems.push({
      file: file ?? "",
      line: 1,
      message,
      remedy: "Move it inside, so that lanes have it.",
      severity: "error",
    });
    return [];
  });
  return { config: { ...DEFAULTS, ...omitUndefined(values), areas }, file, problems };
}

export const omitUndefined = <T extends object>(values: T): Partial<T> =>
  Object.fromEntries(Object.entries(values).filter(([, value]) => value !== undefined)) as Partial<T>;

async function readConfigFile(root: string, file: string): Promise<ParsedConfig> {
  const createErrorResult = (message: string): ParsedConfig => ({
    values: {},
    problems: [{ file, line: 1, message, severity: "error" }],
  });
  const stats = statSync(join(root, file));
  if (!stats.isFile()) return createErrorResult("This must be a file, and is not.");
  if (stats.size > MAX_CONFIG_BYTES) return createErrorResult("The file is over the limit of 1 MB.");
  const { parseConfig, parseTaskplaneConfig } = await import("./parse.js");
  const text = new TextDecoder().decode(readFileSync(join(root, file)));
  return (file === CONFIG_FILE ? parseConfig : parseTaskplaneConfig)(file, text);
}

function listUnsupportedFileWarnings(root: string): Problem[] {
  if (!existsSync(join(root, TASKPLANE_YAML))) return [];
  const remedy = `Put the settings that you need in ${CONFIG_FILE}.`;
  return [
    { file: TASKPLANE_YAML, line: 1, message: "Taskplane's YAML config is not read.", remedy, severity: "warning" },
  ];
}
