import { cpSync, existsSync, mkdirSync, statSync, writeFileSync } from "node:fs";
import { dirname, isAbsolute, join, relative, resolve, sep } from "node:path";
import { CONFIG_FILE, DEFAULT_TASKS_ROOT } from "../config/load.js";
import { detectFileSources } from "../sources/detect.js";
import { InputError } from "../support/errors.js";
import { readText } from "../support/files.js";
import { containsTask } from "../tasks/folder.js";
import { listTaskFolders } from "../tasks/scan.js";
import type { Project } from "./project.js";
import {
  createContextFile,
  createExampleFiles,
  type FileContentsByPath,
  renderConfig,
  renderConfigSchema,
  SCHEMA_FILE,
} from "./scaffold.js";

export interface InitArgs {
  preset?: "minimal" | "full";
  tasksRoot?: string;
  examples?: boolean;
  includeExamples?: boolean;
  force?: boolean;
  dryRun?: boolean;
}

export interface FileChange {
  path: string;
  /** `keep` leaves a file that differs. `same` is already as it would be written. */
  action: "create" | "replace" | "keep" | "same";
}

export interface InitPlan {
  files: FileContentsByPath;
  changes: FileChange[];
  /** The path of an existing config file that stays in use instead of CONFIG_FILE. */
  retainedConfig?: string;
}

export { CONFIG_FILE };

/** Decides which files to write, without changing anything. */
export function planInit(project: Project, args: InitArgs): InitPlan {
  const files = createInitFiles(project, args);
  const changes = Object.entries(files).map(([path, text]) => ({
    path,
    action: getFileAction(project.repo.root, path, text, args),
  }));
  return { files, changes, retainedConfig: CONFIG_FILE in files ? undefined : project.file };
}

/** Writes the planned files. Returns the directory with the backups of replaced files, if there are any. */
export function applyInitPlan({ repo: { root, store } }: Project, { files, changes }: InitPlan): string | undefined {
  const backupDirectory = join(store, "replaced", String(Date.now()));
  for (const { path, action } of changes) {
    if (action === "replace") cpSync(join(root, path), join(backupDirectory, path), { dereference: true });
    if (action !== "create" && action !== "replace") continue;
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), files[path] ?? "");
  }
  return changes.some(({ action }) => action === "replace") ? backupDirectory : undefined;
}

function createInitFiles(project: Project, args: InitArgs): FileContentsByPath {
  const { repo, config, file } = project;
  const requestedRoot = args.tasksRoot === undefined ? undefined : resolveTasksRoot(repo.root, args.tasksRoot);
  const configuredRoots = config.areas.map(({ path }) => path);
  if (requestedRoot && file && !args.force && !configuredRoots.includes(requestedRoot)) {
    throw new InputError(
      `${file} does not list ${requestedRoot} as a task folder. Add it there, or replace the file with --force.`,
    );
  }
  const area = requestedRoot ?? configuredRoots[0] ?? DEFAULT_TASKS_ROOT;
  const tasks = requestedRoot && !configuredRoots.includes(requestedRoot) ? [requestedRoot] : configuredRoots;
  const text = renderConfig(repo.root, tasks.length > 0 ? tasks : [area], args.preset === "full" ? config : undefined);
  // A new config would hide Taskplane's.
  const writesConfig = !file || file === CONFIG_FILE || args.force;
  const examples = args.examples ?? (args.includeExamples || !(requestedRoot || hasBacklog(project)));
  return {
    ...(writesConfig && { [CONFIG_FILE]: text, [SCHEMA_FILE]: renderConfigSchema() }),
    ...createContextFile(area),
    ...(examples && createExampleFiles(area)),
  };
}

/** Examples would run with `all`, and task folders would hide a backlog in another format. */
const hasBacklog = ({ repo, config }: Project): boolean =>
  config.source !== undefined ||
  detectFileSources(repo.root).length > 0 ||
  config.areas.some((area) => [...listTaskFolders(repo.root, area)].some(containsTask));

function resolveTasksRoot(root: string, directory: string): string {
  const path = relative(root, resolve(root, directory.replaceAll("\\", "/"))).replaceAll(sep, "/");
  if (path && !isAbsolute(path) && !["..", ".git"].includes(path.split("/")[0] ?? "")) return path;
  throw new InputError(
    `--tasks-root must be a folder inside the repository, such as docs/tasks, and "${directory}" is not.`,
  );
}

/** Throws an InputError if `path` is a directory or one of its ancestors is a file, before anything is written. */
function getFileAction(root: string, path: string, text: string, { force }: InitArgs): FileChange["action"] {
  let nearest = path;
  while (!existsSync(join(root, nearest))) nearest = dirname(nearest);
  if (statSync(join(root, nearest)).isDirectory() === (nearest === path)) {
    throw new InputError(
      `${path} cannot be written, because ${nearest} is in the way. Move it, or choose another --tasks-root.`,
    );
  }
  const existingText = readText(join(root, path));
  if (existingText === undefined) return "create";
  if (existingText.replaceAll("\r\n", "\n") === text) return "same";
  // The schema is generated, and should follow the installed version.
  return force || path === SCHEMA_FILE ? "replace" : "keep";
}
