import { join, posix } from "node:path";
import { getErrorMessage, type Problem } from "../support/errors.js";
import { readText } from "../support/files.js";
import { parseDependencyEntry } from "./dependency-entry.js";
import type { TaskArea } from "./scan.js";
import type { Dependency } from "./task.js";

/** Reads an area's `dependencies.json`. Unless its `source` is "agent", it is only a stale copy of the prompts. */
export function readAgentDependencies(
  root: string,
  area: TaskArea,
): { edges: [string, Dependency[]][]; problems: Problem[] } {
  const file = posix.join(area.path, "dependencies.json");
  try {
    const { source, tasks } = JSON.parse(readText(join(root, file))?.trim() || "{}");
    const entriesByTask = Object.entries<string[]>(source === "agent" ? tasks : {});
    const edges = entriesByTask.map(([id, entries]): [string, Dependency[]] => [
      id.toUpperCase(),
      entries.flatMap((entry) => parseDependencyEntry(entry, 1)).map((dependency) => ({ ...dependency, file })),
    ]);
    return { edges, problems: [] };
  } catch (error) {
    const message = `The file cannot be read, so it adds no dependencies: ${getErrorMessage(error)}`;
    return { edges: [], problems: [{ file, line: 1, message, remedy: "Correct or delete it.", severity: "warning" }] };
  }
}
