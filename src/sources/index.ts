import { existsSync } from "node:fs";
import { join } from "node:path";
import { InputError, isError, type Problem } from "../support/errors.js";
import { createFolderSource, type FolderSourceOptions } from "../tasks/folders.js";
import type { Backlog, TaskSource } from "../tasks/source.js";
import { createIgnoredSourceWarnings, detectFileSources } from "./detect.js";
import type { TaskCreator } from "./draft.js";
import { createErrorProblem, extractProblems } from "./entry.js";
import type { FileSource, FileSourceOptions } from "./file-source.js";
import { TASKLOOP_CONFIG } from "./locate.js";
import type { TrackerOptions } from "./trackers/ticket.js";

/** Task folders have no `create`, and only the file sources have `read`. */
export type Source = TaskSource & Partial<TaskCreator & Pick<FileSource, "read">>;

export interface SourceOptions extends FolderSourceOptions, FileSourceOptions, TrackerOptions {
  /** The requested source and the location of the request. `file` is empty for a command-line argument. */
  named?: { name: string; file: string; line: number };
}

export interface OpenBacklog extends Backlog {
  source: Source;
}

const LOCAL_SOURCES = new Map<string, (options: SourceOptions) => Promise<Source>>([
  ["folders", async (options) => createFolderSource(options)],
  ["taskmaster", async (options) => (await import("./taskmaster/index.js")).createTaskmasterSource(options)],
  ["docs", async (options) => (await import("./docs/index.js")).createDocsSource(options)],
  ["harness", async (options) => (await import("./harness/index.js")).createHarnessSource(options)],
]);

/** Loads the source in `options.named`, or detects one in the checkout. */
export async function openBacklog(options: SourceOptions): Promise<OpenBacklog> {
  const { source, problems } = await openNamedSource(options);
  const backlog = source ? await loadSource(source) : await detectBacklog(options);
  return { ...backlog, problems: [...problems, ...checkTagSupport(backlog.source, options), ...backlog.problems] };
}

/** Ignoring an unsupported `tag` would run more tasks than the user requested. */
function checkTagSupport({ name }: Source, { tag }: SourceOptions): Problem[] {
  if (!tag || name === "taskmaster" || name === "github") return [];
  const remedy = "It is for Task Master and GitHub issues. To pick tasks, name them or their area as targets.";
  return [createErrorProblem("", 0, `--tag is not supported by the ${name} source.`, remedy)];
}

const loadSource = async (source: Source): Promise<OpenBacklog> => ({ source, ...(await source.load()) });

/** An invalid source name in a file is returned as a problem, so that the tasks can still be listed. */
async function openNamedSource(options: SourceOptions): Promise<{ source?: Source; problems: Problem[] }> {
  try {
    const named = options.named ?? (await getTaskloopSourceName(options.root));
    return { source: named && (await openSource(named, options)), problems: [] };
  } catch (error) {
    if (options.named?.file === "") throw error;
    return { problems: extractProblems(error) };
  }
}

async function getTaskloopSourceName(root: string): Promise<SourceOptions["named"]> {
  if (!existsSync(join(root, TASKLOOP_CONFIG))) return undefined;
  return (await import("./taskloop-config.js")).readTaskloopSource(root);
}

async function openSource(named: NonNullable<SourceOptions["named"]>, options: SourceOptions): Promise<Source> {
  const name = named.name.trim().toLowerCase();
  const local = LOCAL_SOURCES.get(name);
  if (local) return local(options);
  const { TRACKERS, openTracker } = await import("./trackers/index.js");
  const tracker = TRACKERS.find((each) => each === name);
  if (tracker) return openTracker(tracker, { ...options, label: options.tag ?? options.label });
  const remedy = `The sources are ${[...LOCAL_SOURCES.keys(), ...TRACKERS].join(", ")}.`;
  throw new InputError([createErrorProblem(named.file, named.line, `There is no source "${named.name}".`, remedy)]);
}

/** Non-empty task folders take precedence, unless `options.tag` selects Task Master. */
async function detectBacklog(options: SourceOptions): Promise<OpenBacklog> {
  const found = detectFileSources(options.root);
  const [first, ...others] = found;
  const open = async (name: string): Promise<OpenBacklog> =>
    loadSource(await openSource({ name, file: "", line: 0 }, options));
  if (options.tag && first?.name === "taskmaster") return open(first.name);
  const folders = await open("folders");
  const useFolders = !first || folders.tasks.length > 0 || folders.problems.some(isError);
  const backlog = useFolders ? folders : await open(first.name);
  return {
    ...backlog,
    problems: [...backlog.problems, ...createIgnoredSourceWarnings(backlog.source.name, useFolders ? found : others)],
  };
}
