import { cpSync, mkdtempSync, realpathSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createNonInteractiveEnv } from "../../git/run.js";
import { initScratchRepo } from "../../git/setup.js";
import type { StatusData } from "../../reports/status-types.js";
import { getPackagePath } from "../../support/package.js";
import { formatColumns } from "../../support/text.js";
import type { CommandContext, CommandReply, Handler } from "../command.js";

export interface DemoResult {
  /** The temporary repository, which is kept for the user to inspect. */
  dir: string;
  integrated: boolean;
  /** As `orch status` gives it. */
  batch: StatusData;
}

export const handleDemoCommand: Handler<{ dashboard?: boolean }, DemoResult> = async (args, context, dispatch) => {
  const dir = await createDemoProject(context);
  const demoContext = { ...context, cwd: dir };
  const runStep = async (name: string, options: object, displayedArgs = ""): Promise<CommandReply> => {
    context.say(`\n$ orch ${name}${displayedArgs}`);
    const reply = await dispatch(name, options, demoContext);
    context.say(reply.text);
    return reply;
  };
  context.say(`Orchard will build an expense report tool in ${dir}`);
  context.say("Its tasks run shell commands in place of a model. The lanes, the gates and the tests are real.");

  await runStep("plan", { targets: ["all"] }, " all");
  const usesDashboard = args.dashboard ?? (await context.confirm?.("\nWatch it in the dashboard?"));
  if (usesDashboard) await runStep("dashboard", { port: 0 });
  const runReply = await runStep("run", { targets: ["all"] }, " all");
  const finalReply = runReply.exitCode ? runReply : await runStep("integrate", {});
  const integrated = !finalReply.exitCode;
  // The lane worktrees are outside `dir`, so deleting `dir` would not remove them.
  if (integrated) await dispatch("clean", {}, { ...demoContext, say() {}, confirm: undefined });

  const batch = (await dispatch<StatusData>("status", {}, demoContext)).data;
  const text = integrated
    ? formatClosingMessage(dir, usesDashboard)
    : `\nThe demo did not finish. To see why: cd ${dir} && orch status`;
  return { data: { dir, integrated, batch }, text, exitCode: integrated ? 0 : 1 };
};

async function createDemoProject({ env }: CommandContext): Promise<string> {
  const root = realpathSync(mkdtempSync(join(tmpdir(), "orchard-demo-")));
  cpSync(getPackagePath("examples", "expenses"), root, { recursive: true });
  await initScratchRepo({ root, env: createNonInteractiveEnv(env) }, "Start the expense report tool");
  return root;
}

function formatClosingMessage(dir: string, usesDashboard: boolean | undefined): string {
  const suggestions = formatColumns([
    ["", "node cli.js expenses.csv", "# the program that the tasks built"],
    ["", "git log --oneline", "# one verified commit for each task"],
    ["", "orch dashboard", "# the batch, lane by lane"],
  ]);
  const last = usesDashboard
    ? "The dashboard stays up until you press Ctrl-C."
    : "In a project of your own, start with: orch init";
  return `\nEvery task is verified and integrated. Have a look:\n  cd ${dir}\n${suggestions}\n\n${last}`;
}
