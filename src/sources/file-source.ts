import { openParseCache } from "../tasks/cache.js";
import { renderPrompt } from "../tasks/render.js";
import type { Backlog, TaskSource } from "../tasks/source.js";
import type { Task } from "../tasks/task.js";
import type { TaskCreator } from "./draft.js";
import { type BacklogEntry, extractProblems, type ParsedBacklog } from "./entry.js";
import { withFileLock } from "./write.js";

export interface FileSourceOptions {
  root: string;
  env: NodeJS.ProcessEnv;
  tag?: string;
  cacheDir?: string;
  /** Leaves each task's `prompt` empty, for callers that only display tasks. Prompts are most of a backlog's size. */
  showOnly?: boolean;
}

/** The current, unparsed content of a backlog's files. */
export interface SourceSnapshot {
  /** The result of `parse` must depend only on `content` and `settings`, which form the cache key. */
  content: string;
  settings?: unknown;
  parse(): ParsedBacklog;
}

/** The adapter for one tool's file format. It throws an InputError if no task can be read. */
export interface SourceFormat extends TaskCreator {
  name: string;
  /** The file or directory that contains the tasks. */
  path: string;
  snapshot(): SourceSnapshot;
  /** The text of `task.file` with the task recorded as done. */
  complete(text: string, task: Task): string;
}

export interface FileSource extends TaskSource, TaskCreator {
  read(): ParsedBacklog;
}

/** Creates a source whose tasks are stored in another tool's `format`. */
export function createFileSource(format: SourceFormat, options: FileSourceOptions): FileSource {
  const { root } = options;
  return {
    name: format.name,
    read: () => format.snapshot().parse(),
    create: async (drafts) => (drafts.length > 0 ? withFileLock(root, format.path, () => format.create(drafts)) : []),
    load: () => loadBacklog(format, options).catch((error) => ({ tasks: [], problems: extractProblems(error) })),
    paths: (tasks) => [...new Set(tasks.map((task) => task.file))],
    async completion(task, readFile) {
      const text = await readFile(task.file);
      // A backlog that git ignores is in no commit.
      return text === undefined ? {} : { [task.file]: format.complete(text, task) };
    },
  };
}

async function loadBacklog(format: SourceFormat, { cacheDir, showOnly }: FileSourceOptions): Promise<Backlog> {
  const { content, settings = null, parse } = format.snapshot();
  const cache = openParseCache<Backlog>(cacheDir, `${format.name}${showOnly ? "-shown" : ""}`);
  const backlog = await cache.get(JSON.stringify(settings), content, async () => {
    const { entries, problems } = parse();
    return { tasks: entries.map(showOnly ? ({ task }) => ({ ...task, prompt: "" }) : addPrompt), problems };
  });
  await cache.save();
  return backlog;
}

function addPrompt({ task, text }: BacklogEntry): Task {
  const Origin = `This task comes from \`${task.file}\`. Leave that file as it is: Orchard records completion there.`;
  return { ...task, prompt: renderPrompt(task, { ...text, sections: { ...text.sections, Origin } }) };
}
