import { loadBacklog } from "../../src/project/backlog.js";
import { openProject } from "../../src/project/project.js";
import { createScratchRepository } from "./environment.js";

export const TASKS_JSON = ".taskmaster/tasks/tasks.json";
export const HARNESS_MD = "ai-docs/todos/task-master.md";

export const formatJson = (value) => `${JSON.stringify(value, null, 2)}\n`;

/** A task or subtask of Task Master. */
export const createItem = (id, fields = {}) => ({
  id,
  title: `Part ${id}`,
  status: "pending",
  dependencies: [],
  ...fields,
});

export const createTasksJson = (...tasks) => ({ [TASKS_JSON]: formatJson({ master: { tasks } }) });

export const getDocPath = (id, slug = "work") =>
  `docs/planning/phase-${id.split(".")[0]}/sprint-${id.split(".")[1]}/task-${id}-${slug}.md`;

export const createPlanningDoc = (id, body = "- [ ] It works\n") => ({
  [getDocPath(id)]: `# Task ${id}: Part ${id}\n\n${body}`,
});

export function createHarnessTask(id, { status = "pending", needs = "[]", body = "" } = {}) {
  const rows = {
    ID: id,
    Title: `Part ${id}`,
    Status: `\`${status}\``,
    Priority: "`high`",
    Dependencies: `\`${needs}\``,
  };
  const table = Object.entries(rows).map(([name, value]) => `| **${name}** | ${value} |\n`);
  return `### Task ${id}\n\n| Field | Value |\n|---|---|\n${table.join("")}\n${body}`;
}

export const createHarnessFile = (...tasks) => ({
  [HARNESS_MD]: `# Task Master — Shop\n\n## Overview\n\nA shop.\n\n## Tasks\n\n${tasks.join("\n---\n\n")}\n## Summary\n\nAll of it.\n`,
});

export const createDraft = (key, fields = {}) => ({
  key,
  title: `Do ${key}`,
  description: `About ${key}`,
  criteria: [`${key} works`],
  priority: "medium",
  dependsOn: [],
  ...fields,
});

/** Creates a repository that contains `files`, with helpers that load its backlog. */
export function createBacklogRepository(files, options) {
  const repo = createScratchRepository(files, options);
  const load = async (choice) => loadBacklog(await openProject({ cwd: repo.root, env: repo.env }), choice);
  /** Returns the content of task `id`'s file after the completion edits. */
  async function getCompletedText(id, choice) {
    const { source, tasks } = await load(choice);
    const task = tasks.find((each) => each.id === id);
    return (await source.completion(task, async (path) => repo.read(path)))[task.file];
  }
  return { ...repo, load, getCompletedText };
}

export const getStatesById = ({ tasks }) => Object.fromEntries(tasks.map(({ id, state }) => [id, state]));

export const getDependencyIdsById = ({ tasks }) =>
  Object.fromEntries(tasks.map(({ id, dependencies }) => [id, dependencies.map((dependency) => dependency.id)]));

/** Lists the lines of `after` that differ from `before`. The line counts must be equal. */
export function listChangedLines(before, after) {
  const [oldLines, newLines] = [before.split("\n"), after.split("\n")];
  if (oldLines.length !== newLines.length) throw new Error(`${oldLines.length} lines became ${newLines.length}`);
  return newLines.filter((line, index) => line !== oldLines[index]).map((line) => line.trim());
}

/** Encoding and whitespace variants that editors produce. */
export const TEXT_VARIANTS = {
  "a BOM": (text) => `\uFEFF${text}`,
  CRLF: (text) => text.replaceAll("\n", "\r\n"),
  "every line indented": (text) => text.replace(/^(?=.)/gm, "    "),
  "no last newline": (text) => text.trimEnd(),
};
