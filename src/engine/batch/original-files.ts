import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { editCommit } from "../../git/edit.js";
import { readFileAt } from "../../git/objects.js";
import type { Repo } from "../../git/repo.js";
import { hashFiles } from "../../git/snapshot.js";
import { readText } from "../../support/files.js";
import type { Task } from "../../tasks/task.js";
import { isLocalFile } from "../gates/classify-changes.js";
import type { IterationRequest } from "../lane.js";

/** Reads the task's PROMPT.md and STATUS.md from `base`, or from the user's checkout if `base` lacks them. */
export async function readOriginalTaskFiles(
  repo: Repo,
  task: Task,
  base: string,
): Promise<IterationRequest["original"] & { isInBase: boolean }> {
  if (task.prompt !== undefined) return { prompt: task.prompt, isInBase: true };
  const paths = ["PROMPT.md", "STATUS.md"].map((name) => `${task.dir}/${name}`);
  const committed = await Promise.all(paths.map((path) => readFileAt(repo, base, path)));
  const isInBase = committed[0] !== undefined;
  const [prompt, status] = isInBase ? committed : paths.map((path) => readText(join(repo.root, path)));
  if (prompt === undefined) throw new Error(`${paths[0]} is neither in ${base.slice(0, 8)} nor in your checkout.`);
  return { prompt, status, isInBase };
}

/** Returns a commit that adds the checkout's task directory to `base`, such as a remote branch that lacks it. */
export async function addTaskDirectory(repo: Repo, task: Task, base: string): Promise<string> {
  const paths = readdirSync(join(repo.root, task.dir), { recursive: true, encoding: "utf8" })
    .map((name) => `${task.dir}/${name.replaceAll("\\", "/")}`)
    .filter((path) => statSync(join(repo.root, path)).isFile() && !isLocalFile(path));
  return editCommit(repo, base, await hashFiles(repo, paths));
}
