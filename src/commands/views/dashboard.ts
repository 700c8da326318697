import { openRepo } from "../../git/repo.js";
import { startServer } from "../../server/serve.js";
import type { RunCommand } from "../../server/server-context.js";
import { InputError } from "../../support/errors.js";
import type { Command, CommandContext, Dispatch, TableHandler } from "../command.js";
import { DEFAULT_PORT } from "./constants.js";

export interface DashboardData {
  url: string;
  /** `url` with the token that authenticates a browser. */
  link: string;
  close(): void;
}

/** Resolves once the server listens. The server then keeps the process alive until it is closed. */
export const handleDashboardCommand: TableHandler<{ port?: number; open?: boolean }, DashboardData> = async (
  { port = DEFAULT_PORT, open = true },
  context,
  dispatch,
  commands,
) => {
  if (!Number.isInteger(port) || port < 0 || port > 65_535) {
    throw new InputError(`--port takes a whole number from 0 to 65535, not ${port}.`);
  }
  const repo = await openRepo(context.cwd, context.env);
  const runCommand = createCommandRunner(context, dispatch, commands);
  const server = await startServer({ repo, env: context.env, runCommand }, port);
  const url = `http://localhost:${server.port}`;
  const link = `${url}/?token=${server.token}`;
  const removeInterruptHandler = context.onInterrupt?.(close);
  function close(): void {
    removeInterruptHandler?.();
    server.close();
  }
  if (open) await openBrowser(link);
  const text = `The dashboard is at ${link}\nOpen that link once; after that, ${url} is enough. Ctrl-C stops the dashboard.`;
  return { data: { url, link, close }, text };
};

/** The page's commands get their own context, so they do not print to or prompt on the server's terminal. */
function createCommandRunner(
  { cwd, env, pi }: CommandContext,
  dispatch: Dispatch,
  commands: readonly Command[],
): RunCommand {
  return (name, args, io) => {
    const canDetach = commands.some((command) => command.name === name && command.options?.detach);
    const context: CommandContext = { cwd, env, pi, frontend: "dashboard", say() {}, ...io };
    return dispatch(name, canDetach ? { ...args, detach: true } : args, context);
  };
}

/** Ignores failure: over SSH or in a container there may be no browser, and the link is printed anyway. */
async function openBrowser(link: string): Promise<void> {
  const { default: open } = await import("open");
  await open(link).catch(() => undefined);
}
