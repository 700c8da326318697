import { describe, expect, test } from "vitest";
import { runProgram } from "../../src/process/run.ts";
import { spawnManagedProcess } from "../../src/process/start.ts";
import { createTestEnvironment, waitUntil } from "../support/environment.js";
import { requireSandbox } from "../support/programs.js";

const BWRAP_ARGV = ["bwrap", "--ro-bind", "/", "/", "--dev", "/dev", "--unshare-pid", "--proc", "/proc"];

function createWrapper(wrapperArgv) {
  return {
    processCount: 2,
    wrap: (argv, cwd, env) => ({ argv: [...wrapperArgv, "--", ...argv], cwd, env }),
    parseStartError: (line) =>
      line.startsWith("bwrap: ") ? { isMissing: line.startsWith("bwrap: execvp "), message: line } : undefined,
  };
}

describe.runIf(process.platform === "linux").each([
  ["bubblewrap", BWRAP_ARGV],
  ["bubblewrap with --new-session", [...BWRAP_ARGV, "--new-session"]],
])("under %s", (_, wrapperArgv) => {
  function createLaunch(command, argv = wrapperArgv) {
    requireSandbox();
    const environment = createTestEnvironment();
    const output = { stdout: "", stderr: "" };
    const onOutput = (text, stream) => {
      output[stream] += text;
    };
    const launch = { command, cwd: environment.dir, env: environment.env, wrapper: createWrapper(argv), onOutput };
    return { launch, output, environment };
  }

  function startWrapped(command) {
    const { launch, ...rest } = createLaunch(command);
    return { program: spawnManagedProcess(launch), ...rest };
  }

  const runWrapped = (command, argv) => runProgram(createLaunch(command, argv).launch);

  test("a shell command keeps its input, output and exit code", async () => {
    const { launch, output } = createLaunch("cat; echo $$; exit 3");
    expect(await runProgram({ ...launch, input: "pid " })).toEqual({ ended: "exit", exitCode: 3 });
    expect(output.stdout).toBe("pid 2\n");
  });

  test("a missing command is distinguished from a wrapper that cannot start", async () => {
    expect(await runWrapped(["no-such-program"])).toEqual({ ended: "missing" });
    expect(await runWrapped("true", [...wrapperArgv, "--bind", "/no-such-path", "/mnt"])).toEqual({
      ended: "exit",
      startError: expect.stringContaining("/no-such-path"),
    });
    expect((await runWrapped("true", ["no-such-wrapper"])).startError).toContain("no-such-wrapper");
  });

  test.each(["echo output", "echo output >&2", "sleep 1"])(
    "a wrapper error that the command prints after `%s` is not a start error",
    async (prefix) => {
      const result = await runWrapped(`${prefix}; echo 'bwrap: execvp x: No such file or directory' >&2; exit 1`);
      expect(result).toEqual({ ended: "exit", exitCode: 1 });
    },
  );

  test("exit status 128+N is signal N, if that signal exists", async () => {
    expect(await startWrapped("kill -KILL $$").program.exit).toEqual({ signal: "SIGKILL" });
    expect(await startWrapped("exit 255").program.exit).toEqual({ exitCode: 255 });
  });

  test("isolate ends only the command's descendants", async () => {
    const { program, output } = startWrapped("(setsid env -i sleep 600 &); echo ready; exec cat");
    await waitUntil(() => output.stdout === "ready\n");
    expect(program.listProcesses()).toHaveLength(2);
    expect(await program.isolate()).toBe(false);
    expect(await program.isolate()).toBe(true);
    expect(program.listProcesses()).toHaveLength(1);
    program.stdin.end("alive\n");
    expect(await program.exit).toEqual({ exitCode: 0 });
    expect(output.stdout).toBe("ready\nalive\n");
  });

  test("stop waits for the command's SIGTERM handler", async () => {
    const script = `process.on("SIGTERM", () => setTimeout(() => { console.log("saved"); process.exit(7); }, 400));
      setInterval(() => {}, 1000); console.log("ready");`;
    const { program, output } = startWrapped([process.execPath, "-e", script]);
    await waitUntil(() => output.stdout === "ready\n");
    program.stop();
    expect(await program.exit).toEqual({ exitCode: 7 });
    expect(output.stdout).toBe("ready\nsaved\n");
  });

  test("stop before the wrapper has forked the command still sends SIGTERM", async () => {
    const { program, environment } = startWrapped(["sleep", "600"]);
    program.stop();
    expect(await program.exit).toEqual({ signal: "SIGTERM" });
    await waitUntil(() => environment.processes().length === 0);
  });

  test.each(["", "trap '' TERM;"])("a daemon with no marker, group or parent is ended (%s)", async (prefix) => {
    const { launch, environment } = createLaunch(`${prefix} (setsid env -i TEST_ROOT=$TEST_ROOT sleep 600 &)`);
    expect(await runProgram(launch)).toEqual({ ended: "exit", exitCode: 0 });
    expect(environment.processes()).toEqual([]);
  });
});
