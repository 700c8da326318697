import { formatEmptyBacklog, readBacklogState } from "../../batch/backlog-state.js";
import { runDoctorChecks } from "../../project/doctor.js";
import type { DoctorCheck, TaskScanResult } from "../../project/doctor-checks.js";
import { formatColumns, formatCount } from "../../support/text.js";
import type { CommandContext, Handler } from "../command.js";

const STATUS_SYMBOLS = { ok: "✓", warning: "!", failed: "✗" };

export const handleDoctorCommand: Handler<object, { ok: boolean; checks: DoctorCheck[] }> = async (_args, context) => {
  const checks = await runDoctorChecks(context, () => surveyTasks(context));
  const failedCount = checks.filter(({ status }) => status === "failed").length;
  const rows = checks.flatMap(({ name, status, detail }) =>
    detail.split("\n").map((line, index) => (index === 0 ? [STATUS_SYMBOLS[status], name, line] : ["", "", line])),
  );
  const ok = failedCount === 0;
  const summary = ok
    ? "Ready. No model was called, so the agents' logins were not checked."
    : `${formatCount(failedCount, "check")} failed.`;
  return { data: { ok, checks }, text: `${formatColumns(rows)}\n\n${summary}`, exitCode: ok ? 0 : 1 };
};

async function surveyTasks(context: CommandContext): Promise<TaskScanResult> {
  const backlog = await readBacklogState({}, context);
  const { source, tasks, problems } = backlog;
  return { source, taskCount: tasks.length, problems, plan: backlog.plan(), emptyMessage: formatEmptyBacklog(backlog) };
}
