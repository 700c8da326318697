import { createTask } from "../../src/tasks/render.ts";

/** An open task. In `needs`, an ID that ends in `?` is a soft dependency. */
export const createTestTask = (id, needs = [], fields = {}) =>
  createTask({
    id,
    title: `Do ${id}`,
    dir: `tasks/${id}-work`,
    area: "tasks",
    dependencies: needs.map((dependency, index) => ({
      id: dependency.replace("?", ""),
      soft: dependency.endsWith("?"),
      line: 5 + index,
    })),
    ...fields,
  });

/** A PROMPT.md with one step. `header` goes under the title, and `needs` are the entries of its dependencies. */
export const createPrompt = (id, { header = "", needs = [], steps = "### Step 1: Build\n\n- [ ] Write it" } = {}) =>
  [
    `# Task: ${id} — Do ${id}`,
    header,
    "## Dependencies",
    needs.map((dependency) => `- ${dependency}`).join("\n") || "- **None**",
    "## Steps",
    `${steps}\n`,
  ].join("\n\n");

/** The files of task folders under `area`, from `{ ID: options of promptOf }`. */
export const createTaskFolders = (tasks, area = "taskplane-tasks") =>
  Object.fromEntries(
    Object.entries(tasks).map(([id, options]) => [`${area}/${id}-work/PROMPT.md`, createPrompt(id, options)]),
  );
