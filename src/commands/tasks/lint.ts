import { type BacklogStateArgs, formatEmptyBacklog, readBacklogState } from "../../batch/backlog-state.js";
import { listPlanProblems } from "../../plan/plan.js";
import { formatProblem, isError, type Problem } from "../../support/errors.js";
import { formatCount } from "../../support/text.js";
import type { Handler } from "../command.js";

export const handleLintCommand: Handler<BacklogStateArgs, { checked: number; problems: Problem[] }> = async (
  args,
  context,
) => {
  const backlog = await readBacklogState(args, context);
  const plan = backlog.plan();
  const problems = listPlanProblems(plan, backlog.problems).sort(
    (a, b) => a.file.localeCompare(b.file) || a.line - b.line,
  );
  const errors = problems.filter(isError).length;
  const checked = plan.tasks.length + plan.held.filter(({ state }) => state === "waiting").length;
  const verdict =
    problems.length > 0
      ? `${formatCount(errors, "error")}, ${formatCount(problems.length - errors, "warning")}`
      : "no problems";
  const summary =
    backlog.tasks.length + errors === 0
      ? formatEmptyBacklog(backlog)
      : `${formatCount(checked, "task")} still to run: ${verdict}.`;
  const text = [problems.map(formatProblem).join("\n"), summary].filter(Boolean).join("\n\n");
  return { data: { checked, problems }, text, exitCode: errors > 0 ? 2 : 0 };
};
