import { posix } from "node:path";
import { createSuggester } from "../../plan/suggest.js";
import { loadBacklog } from "../../project/backlog.js";
import { openProject } from "../../project/project.js";
import { InputError, isError } from "../../support/errors.js";
import { toSingleLine } from "../../support/text.js";
import { createIdGenerator, formatTaskFolderName, writeTaskFolder } from "../../tasks/create.js";
import { parseLeadingId } from "../../tasks/id.js";
import { createTask, renderPrompt } from "../../tasks/render.js";
import type { TaskArea } from "../../tasks/scan.js";
import type { Dependency, ReviewLevel, Size, Task } from "../../tasks/task.js";
import type { Handler } from "../command.js";

interface NewArgs {
  title: string[];
  mission?: string;
  step?: string[];
  dependsOn?: string[];
  size?: Size;
  reviewLevel?: string | number;
  area?: string;
  prefix?: string;
  source?: "folders";
}

export const createTaskFolder: Handler<NewArgs, { id: string; title: string; dir: string; file: string }> = async (
  args,
  context,
) => {
  const title = toSingleLine(args.title.join(" "));
  if (!title) throw new InputError('A task needs a title, as in: orch new "Export orders as CSV"');
  const project = await openProject(context);
  const configErrors = project.problems.filter(isError);
  if (configErrors.length > 0) throw new InputError(configErrors);
  const { source, tasks } = await loadBacklog(project, args);
  if (source.name !== "folders") {
    throw new InputError(`This project's tasks come from ${source.name}. Use orch add, or orch new --source folders.`);
  }
  const { root } = project.repo;
  const area = findArea(args.area, project.config.areas);
  const id = createIdGenerator({ root, area, tasks, prefix: args.prefix?.replace(/-$/, "") })();
  if (parseLeadingId(id) !== id)
    throw new InputError(`"${id}" cannot be an ID. Give --prefix letters and digits, such as WEB.`);

  const dir = posix.join(area.path, formatTaskFolderName(id, title));
  const names = (args.step ?? []).map(toSingleLine).filter(Boolean);
  const steps = (names.length > 0 ? names : [title]).map((name, i) => ({
    number: String(i + 1),
    name,
    items: [name],
    scripts: [],
  }));
  const reviewLevel = Number(args.reviewLevel ?? 2) as ReviewLevel;
  const task = createTask({
    id,
    title,
    dir,
    steps,
    reviewLevel,
    size: args.size,
    dependencies: resolveDependencies(args.dependsOn ?? [], tasks),
  });
  // A STATUS.md made now would keep these steps after the author has written better ones.
  writeTaskFolder(root, task, renderPrompt(task, { mission: args.mission ?? title }), { status: false });
  const text = `Created ${task.file}\nFill in its mission and steps, then: orch run ${id}`;
  return { data: { id, title, dir, file: task.file }, text };
};

function findArea(word: string | undefined, areas: readonly TaskArea[]): TaskArea {
  const requested = word?.replace(/\/$/, "").toLowerCase();
  const area = areas.find(
    ({ name, path }) => !requested || [name.toLowerCase(), path.toLowerCase()].includes(requested),
  );
  if (!area)
    throw new InputError(`There is no area "${word}". The areas are: ${areas.map(({ name }) => name).join(", ")}.`);
  return area;
}

function resolveDependencies(words: readonly string[], tasks: readonly Task[]): Dependency[] {
  const ids = new Map(tasks.map(({ id }) => [id.toLowerCase(), id]));
  return (words.join(" ").match(/[^\s,]+/g) ?? []).map((word) => {
    const id = ids.get(word.toLowerCase());
    if (id) return { id, soft: false, line: 1 };
    const suggestion = createSuggester(() => [...ids.values()])(word);
    throw new InputError(`There is no task ${word} to depend on. ${suggestion}orch list shows the tasks.`);
  });
}
