import { posix } from "node:path";
import { listDirectory } from "../support/files.js";

export interface TaskArea {
  name: string;
  /** Relative to the repository, with forward slashes. Either a task folder or a directory of task folders. */
  path: string;
  prefix?: string;
}

export interface TaskFolder {
  dir: string;
  area: string;
  archived: boolean;
  /** The names of the files in it. */
  files: string[];
}

/** Sorts T-9 before T-10. */
const getSortKey = (name: string): string => name.toLowerCase().replace(/\d+/g, (digits) => digits.padStart(12, "0"));

export const sortNaturally = (names: string[]): string[] =>
  names
    .map((name) => ({ name, key: `${getSortKey(name)}\0${name}` }))
    .sort((a, b) => (a.key < b.key ? -1 : 1))
    .map(({ name }) => name);

/** Yields the directories of `area` and its archive, including those that contain no task. */
export function* listTaskFolders(root: string, area: TaskArea): Generator<TaskFolder> {
  const readDirectory = (dir: string, archived: boolean): TaskFolder => {
    return { dir, area: area.name, archived, files: listDirectory(`${root}/${dir}`) };
  };
  const areaDirectory = readDirectory(area.path, false);
  if (area.path !== "." && areaDirectory.files.includes("PROMPT.md")) yield areaDirectory;
  for (const name of sortNaturally(areaDirectory.files)) {
    if (name.startsWith(".")) continue;
    const child = readDirectory(posix.join(area.path, name), false);
    if (name.toLowerCase() !== "archive") yield child;
    else
      for (const archivedName of sortNaturally(child.files)) yield readDirectory(`${child.dir}/${archivedName}`, true);
  }
}
