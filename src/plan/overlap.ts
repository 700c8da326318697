import type { Task } from "../tasks/task.js";

/** The fixed part of each path or glob, ending in a slash. Overlap only breaks ties, so this is close enough. */
export const getScopeRoots = (task: Task): string[] =>
  task.fileScope.map((pattern) => {
    const path = `${pattern}/`.replace(/^(?:\.?[\\/])+/, "").replace(/[\\/]+/g, "/");
    const wildcardIndex = path.search(/[*?[{]/);
    return wildcardIndex < 0 ? path : path.slice(0, path.lastIndexOf("/", wildcardIndex) + 1);
  });

interface Scoped {
  roots: readonly string[];
}

/** Counts the `roots` that contain or are contained in a root of a `running` task, summed over those tasks. */
export function countOverlap({ roots }: Scoped, running: Iterable<Scoped>): number {
  let shared = 0;
  for (const other of running) {
    for (const root of roots) if (other.roots.some((each) => root.startsWith(each) || each.startsWith(root))) shared++;
  }
  return shared;
}
