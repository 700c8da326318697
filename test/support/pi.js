import { join } from "node:path";
import { execa } from "execa";
import { expect } from "vitest";
import { PI_COMMAND } from "./agents.js";
import { PACKAGE_ROOT, waitUntil } from "./environment.js";

export const EXTENSION_PATH = join(PACKAGE_ROOT, "extensions/orch.ts");

/**
 * The real pi in a repository that `withPi` has prepared, as a user's session in RPC mode. By default it loads this
 * checkout's extension. It is killed when the test ends.
 */
export async function startPiSession(repo, args = ["-e", EXTENSION_PATH], env = {}) {
  const options = { cwd: repo.root, env: { ...repo.env, ...env }, extendEnv: false, reject: false };
  const child = execa(PI_COMMAND[0], [PI_COMMAND[1], "--mode", "rpc", "--no-session", ...args], options);
  const records = [];
  let exit;
  child.then((result) => {
    exit = result;
  });
  (async () => {
    for await (const line of child) records.push(JSON.parse(line));
  })().catch(() => {});

  const calls = (method) => records.filter((record) => record.method === method);
  const write = (record) => child.stdin.write(`${JSON.stringify(record)}\n`);
  const waitFor = (check) =>
    waitUntil(() => {
      const failure =
        records.find(({ type }) => type === "extension_error")?.error ?? (exit && `pi exited: ${exit.stderr}`);
      if (failure) throw new Error(failure);
      return check();
    }).catch((error) => {
      throw new Error(`${error.message}\npi showed:\n${pi.getOutput()}`);
    });

  const pi = {
    records,
    waitFor,
    async request(command) {
      const id = crypto.randomUUID();
      write({ id, ...command });
      return (await waitFor(() => records.find((record) => record.id === id))).data;
    },
    /** Types a line, and resolves to the notifications shown until pi accepted it. */
    async type(message) {
      const before = calls("notify").length;
      await pi.request({ type: "prompt", message, streamingBehavior: "followUp" });
      return pi.getOutput(before);
    },
    getOutput: (from = 0) =>
      calls("notify")
        .slice(from)
        .map(({ message }) => message)
        .join("\n"),
    waitForOutput: (pattern) => waitFor(() => pattern.test(pi.getOutput())),
    getWidgetText: () => calls("setWidget").at(-1)?.widgetLines?.join("\n") ?? "",
    async answer(confirmed) {
      const { id, message } = await waitFor(() => calls("confirm").at(-1));
      write({ type: "extension_ui_response", id, confirmed });
      return message;
    },
    quit() {
      child.stdin.end();
      return child;
    },
  };
  await pi.request({ type: "get_state" });
  return pi;
}

export const EXAMPLE_DIRECTORY = "taskplane-tasks/EXAMPLE-001-hello-world";
export const EXAMPLE_COMMAND = "echo '# Hello from EXAMPLE-001' > hello-taskplane.md";

/** The first example has been done and integrated. */
export function expectExampleIntegrated(repo) {
  expect(repo.git("show", "HEAD:hello-taskplane.md")).toBe("# Hello from EXAMPLE-001");
  expect(repo.has(`${EXAMPLE_DIRECTORY}/.DONE`)).toBe(true);
  expect(repo.read(`${EXAMPLE_DIRECTORY}/STATUS.md`)).toContain("- [x]");
  expect(repo.read(`${EXAMPLE_DIRECTORY}/STATUS.md`)).not.toContain("- [ ]");
}
