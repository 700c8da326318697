// The live view in a real terminal, which tmux provides.
import { join } from "node:path";
import { execa } from "execa";
import { expect, test } from "vitest";
import { createTaskFiles, createTestRepository } from "../support/batch.js";
import { CLI_PATH, waitUntil } from "../support/environment.js";
import { requireProgram } from "../support/programs.js";

const createBlockingRepository = () =>
  createTestRepository({
    tasks: [createTaskFiles("A-1"), createTaskFiles("A-2", { steps: 2, work: "tick; await go; echo 2 > two; finish" })],
  });

/** Runs a command in a terminal, and returns a function that waits for a text to show there. */
async function runInTerminal(repo, command) {
  const options = { cwd: repo.root, env: repo.env, extendEnv: false };
  const tmux = (...args) => execa(requireProgram("tmux"), ["-u", "-S", join(repo.dir, "tmux"), ...args], options);
  await tmux("new-session", "-d", "-x", "100", "-y", "30", `${command}; echo "exit $?"; exec cat`);
  return async (...texts) => {
    const capture = async (...flags) => (await tmux("capture-pane", "-p", ...flags)).stdout;
    const plain = await waitUntil(() =>
      capture().then((screen) => texts.every((text) => screen.includes(text)) && screen),
    );
    return { plain, coloured: await capture("-e") };
  };
}

test("live lanes stay below the event lines, and are cleared when the batch ends", async () => {
  const repo = createBlockingRepository();
  const waitForScreen = await runInTerminal(repo, `node ${CLI_PATH} run all`);
  const { plain, coloured } = await waitForScreen("1/2 landed", "█████░░░░░ 1/2");
  expect(plain.trimEnd()).toMatch(
    /✓ A-1.*\n\n +\d +A-2 +█████░░░░░ 1\/2 .*Part 2 · Work of A-2\n.*1\/2 landed · ~\w+ left.*$/s,
  );
  expect(coloured).toContain("\u001b[34m");
  repo.createMarker("go");
  const end = await waitForScreen("exit 0");
  expect(end.plain).not.toMatch(/[█░]/);
  expect(end.plain.match(/✓ A-\d/g)).toEqual(["✓ A-1", "✓ A-2"]);
});

test("NO_COLOR keeps the lanes without colour, and a pipe gets plain lines", async () => {
  const repo = createBlockingRepository();
  const piped = repo.spawn(["run", "all"]);
  await repo.waitForStatus(({ state }) => state === "running");
  const waitForScreen = await runInTerminal(repo, `NO_COLOR=1 node ${CLI_PATH} status --watch`);
  expect((await waitForScreen("█████░░░░░ 1/2")).coloured).not.toContain("\u001b");
  repo.createMarker("go");
  const { stdout } = await piped;
  expect(stdout).toContain("✓ A-2");
  expect(stdout).not.toMatch(/[^\P{Cc}\n]|[█░]/u);
});
