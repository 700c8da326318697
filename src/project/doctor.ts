import { getErrorMessage } from "../support/errors.js";
import type { CommandContext } from "./command-context.js";
import {
  checkAgents,
  checkCommands,
  checkConfig,
  checkPrograms,
  checkRepository,
  checkSandbox,
  checkTasks,
  type DoctorCheck,
  type TaskScanResult,
} from "./doctor-checks.js";
import { openProject } from "./project.js";

/** `surveyTasks` is a parameter because it reads batch state, which src/project may not import. */
export async function runDoctorChecks(
  context: CommandContext,
  surveyTasks: () => Promise<TaskScanResult>,
): Promise<DoctorCheck[]> {
  const programChecks = await checkPrograms(context);
  const projectChecks = await runCheck("repository", async () => {
    const project = await openProject(context);
    const results = await Promise.all([
      runCheck("repository", () => checkRepository(project)),
      runCheck("config", () => checkConfig(project)),
      runCheck("tasks", async () => checkTasks(project, await surveyTasks())),
      runCheck("verify", () => checkCommands(project)),
      runCheck("sandbox", () => checkSandbox(project)),
      runCheck("agents", () => checkAgents(project, context)),
    ]);
    return results.flat();
  });
  return [...programChecks, ...projectChecks];
}

/** Reports a rejection as a failed check called `name`, so that the other checks still run. */
const runCheck = (name: string, check: () => Promise<DoctorCheck[]>): Promise<DoctorCheck[]> =>
  check().catch((error) => [{ name, status: "failed", detail: getErrorMessage(error) }]);
