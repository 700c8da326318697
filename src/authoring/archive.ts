import { existsSync } from "node:fs";
import { join, posix } from "node:path";
import { selectTargets } from "../plan/select.js";
import { loadBacklog, type SourceChoice } from "../project/backlog.js";
import type { Project } from "../project/project.js";
import { InputError } from "../support/errors.js";
import { listDirectory } from "../support/files.js";
import type { Task } from "../tasks/task.js";
import { groupReservationsByTask } from "./dev/branch.js";
import { runFileTransaction } from "./file-transaction.js";

export interface ArchiveMove {
  id: string;
  from: string;
  to: string;
}

const OPEN_BRIEFS_DIRECTORY = "ai-docs/actual-todo";
const CLOSED_BRIEFS_DIRECTORY = "ai-docs/todos";

/** Moves `dir` into its sibling `archive` directory, matching that directory's existing letter case. */
export function createArchiveMove(root: string, { id, dir }: Task): ArchiveMove {
  const area = posix.dirname(dir);
  const archive = listDirectory(join(root, area)).find((name) => name.toLowerCase() === "archive") ?? "archive";
  return { id, from: dir, to: posix.join(area, archive, posix.basename(dir)) };
}

/** Lists the moves for the task folders of `finished`, and for their briefs under `ai-docs/`. */
export function listArchiveMoves(root: string, finished: readonly Task[], backlog: readonly Task[]): ArchiveMove[] {
  const briefs = groupReservationsByTask(
    backlog,
    listDirectory(join(root, OPEN_BRIEFS_DIRECTORY))
      .filter((name) => name.endsWith(".md"))
      .map((name) => `task/${name.slice(0, -3)}`),
  );
  return finished.flatMap((task) => [
    ...(task.prompt === undefined && !task.archived ? [createArchiveMove(root, task)] : []),
    ...(briefs.get(task.id) ?? []).map((branch) => {
      const name = `${branch.slice("task/".length)}.md`;
      return { id: task.id, from: `${OPEN_BRIEFS_DIRECTORY}/${name}`, to: `${CLOSED_BRIEFS_DIRECTORY}/${name}` };
    }),
  ]);
}

export interface ArchiveOptions extends SourceChoice {
  targets?: string[];
  dryRun?: boolean;
}

/** Archives the done tasks among `args.targets`, whose paths are relative to `cwd`. */
export async function archiveTasks(project: Project, args: ArchiveOptions, cwd: string): Promise<ArchiveMove[]> {
  const { root } = project.repo;
  const { tasks } = await loadBacklog(project, args);
  const { selected, problems } = selectTargets(tasks, args.targets ?? [], { root, cwd });
  if (problems.length > 0) throw new InputError(problems);
  const requestedIds = new Set(args.targets?.map((target) => target.toLowerCase()));
  const unfinished = [...selected].find(({ id, state }) => state !== "done" && requestedIds.has(id.toLowerCase()));
  if (unfinished) {
    throw new InputError(`${unfinished.id} is not done in this checkout. If it has landed, run orch integrate first.`);
  }
  // Archiving a task folder that is itself a configured area would remove the task from the backlog.
  const finished = [...selected].filter(
    ({ state, dir }) => state === "done" && !project.config.areas.some(({ path }) => path === dir),
  );
  const moves = listArchiveMoves(root, finished, tasks);
  const conflict = moves.find(({ to }) => existsSync(join(root, to)));
  if (conflict)
    throw new InputError(`${conflict.from} cannot be archived, because ${conflict.to} exists. Rename one of them.`);
  if (!args.dryRun) {
    runFileTransaction(root, (changes) => {
      for (const { from, to } of moves) changes.move(from, to);
    });
  }
  return moves;
}
