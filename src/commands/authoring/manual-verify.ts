import { withCheckoutCopy } from "../../authoring/checkout-copy.js";
import { type ManualCheck, runManualChecks } from "../../authoring/manual-verify.js";
import { withPlanner } from "../../batch/planner-session.js";
import { openProject } from "../../project/project.js";
import type { AgentArgs } from "../../project/select-agent.js";
import { InputError } from "../../support/errors.js";
import type { CommandContext, CommandReply } from "../command.js";

export interface ManualVerifyData {
  checks: ManualCheck[];
  needsPerson: ManualCheck[];
}

export async function manualVerify(
  args: AgentArgs & { request: string[] },
  context: CommandContext,
): Promise<CommandReply<ManualVerifyData>> {
  const request = args.request.join(" ").trim();
  if (!request) throw new InputError('Say what to check: orch manual-verify "An expired reset link is refused"');
  const project = await openProject(context);
  const { setup, verify } = project.config;
  context.say("Checking, in a copy of the project…");
  const checks = await withCheckoutCopy(project.repo, (scratch) =>
    withPlanner({ project, options: args, context, scratch }, (ask) =>
      runManualChecks(ask, request, { setup, verify }),
    ),
  );
  return {
    data: { checks, needsPerson: checks.filter(({ result }) => result === "needs-person") },
    text: formatChecks(checks),
    exitCode: checks.every(({ result }) => result === "passed") ? 0 : 1,
  };
}

const HEADINGS = { passed: "Passed", failed: "Failed", "needs-person": "Needs manual check" };

function formatChecks(checks: readonly ManualCheck[]): string {
  return Object.entries(HEADINGS)
    .flatMap(([result, heading]) => {
      const lines = checks
        .filter((item) => item.result === result)
        .map((item) => `  - ${item.check}\n    ${item.evidence}`);
      return lines.length > 0 ? `${heading}:\n${lines.join("\n")}` : [];
    })
    .join("\n\n");
}
