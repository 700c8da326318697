import { listCommitSubjects, listCommitsWithTrailer, TASK_TRAILER } from "../../git/history.js";
import { readFileAt } from "../../git/objects.js";
import type { GitContext } from "../../git/run.js";
import { truncateText } from "../../support/text.js";
import type { Task } from "../../tasks/task.js";

const [MAX_TASKS, MAX_DEFINITION_LENGTH] = [3, 4000];

export const truncateDefinition = (prompt: string): string => truncateText(prompt.trim(), MAX_DEFINITION_LENGTH);

/** Why `files` changed between two commits: the definitions of the tasks that changed them, and the commits' subjects. */
export async function describeIntent(
  context: GitContext,
  from: string,
  to: string,
  files: string[],
  getTask: (id: string) => Pick<Task, "dir" | "prompt"> | undefined,
): Promise<string> {
  const [subjects, landed] = await Promise.all([
    listCommitSubjects(context, from, to, files),
    listCommitsWithTrailer(context, TASK_TRAILER, [`${from}..${to}`], files),
  ]);
  const definitions = await Promise.all(
    landed.slice(0, MAX_TASKS).map(async ({ value, commit }) => {
      const task = getTask(value);
      return truncateDefinition(
        (task && (task.prompt ?? (await readFileAt(context, commit, `${task.dir}/PROMPT.md`)))) ?? "",
      );
    }),
  );
  return [subjects.map((subject) => `- ${subject}`).join("\n"), ...definitions].filter(Boolean).join("\n\n");
}
