import { existsSync } from "node:fs";
import { join, posix } from "node:path";
import { type BaseDirectories, resolveTargetPaths } from "../plan/select.js";
import { listDirectory } from "../support/files.js";
import type { TaskArea } from "../tasks/scan.js";
import type { Project } from "./project.js";

/** The project, with an area added for each target that points at task folders outside those of the config. */
export function addTargetAreas(project: Project, targets: readonly string[], cwd: string): Project {
  const location = { root: project.repo.root, cwd };
  const areas = [...project.config.areas];
  for (const target of targets.filter((word) => word.toLowerCase() !== "all")) {
    const area = findArea(target, location);
    if (area && !areas.some(({ path }) => path === area.path)) areas.push(area);
  }
  return { ...project, config: { ...project.config, areas } };
}

/** Returns the parent directory of a task as its area, because the task may depend on its siblings. */
function findArea(target: string, location: BaseDirectories): TaskArea | undefined {
  const isTask = (dir: string): boolean => existsSync(join(location.root, dir, "PROMPT.md"));
  const found = resolveTargetPaths(target, location).find(
    (path) => path.split("/")[0] !== ".." && existsSync(join(location.root, path)),
  );
  if (!found) return undefined;
  const dir = found.replace(/\/PROMPT\.md$/, "");
  const path = (dir !== "." && isTask(dir) ? posix.dirname(dir) : dir).replace(/\/archive$/i, "");
  const containsTasks = listDirectory(join(location.root, path)).some((name) => isTask(posix.join(path, name)));
  return containsTasks ? { name: posix.basename(path), path } : undefined;
}
