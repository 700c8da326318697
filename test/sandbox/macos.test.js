import { once } from "node:events";
import fs from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { openHostContext } from "../../src/engine/lane/host-context.ts";
import { createLaunchContext } from "../../src/engine/lane/launch-context.ts";
import { openRepo } from "../../src/git/repo.ts";
import { macosBackend, toSeatbeltConfig } from "../../src/sandbox/macos.ts";
import { containsPath } from "../../src/support/paths.ts";
import { createLanesDirectory } from "../../src/worktrees/location.ts";
import { ProjectSandbox } from "../../src/worktrees/project-sandbox.ts";
import { Worktree } from "../../src/worktrees/worktree.ts";
import { writeHomeFile } from "../support/agents.js";
import { createScratchRepository } from "../support/environment.js";

/** A model of Seatbelt, in which the last matching rule applies. It evaluates only `subpath` and `literal` filters. */
function isAllowed(profile, operation, path) {
  const matchesOperation = (name) =>
    name === operation || (name.endsWith("*") && operation.startsWith(name.slice(0, -1)));
  const matchesPath = (filters) => {
    const [included, ...excluded] = filters
      .split("(require-not")
      .map((text) =>
        [...text.matchAll(/\((subpath|literal) ("[^"]*")\)/g)].some(([, kind, quoted]) =>
          kind === "literal" ? JSON.parse(quoted) === path : containsPath(JSON.parse(quoted), path),
        ),
      );
    return included && !excluded.includes(true);
  };
  const rule = profile.split(/\n(?=\()/).findLast((text) => {
    const [, operations = "", filters = ""] = /^\((?:allow|deny) ([^()]+)(.*)/s.exec(text) ?? [];
    const isUnconditional = filters.startsWith(")");
    return (
      operations.trim().split(/\s+/).some(matchesOperation) &&
      (isUnconditional || filters.split("\n").some(matchesPath))
    );
  });
  return rule?.startsWith("(allow") ?? false;
}

function getAccess(profile, path) {
  const canWrite = ["data", "create", "unlink"].map((name) => isAllowed(profile, `file-write-${name}`, path));
  if (!isAllowed(profile, "file-read-data", path)) return canWrite[0] ? "write-only" : "hidden";
  if (canWrite.every(Boolean)) return "write";
  return canWrite[0] ? "partial" : "read";
}

/** The profile of a pi worker in a lane, from the rules that the engine builds. */
async function createWorkerProfile() {
  const repository = createScratchRepository({ "README.md": "A project\n" });
  for (const path of [".ssh/id_rsa", ".codex/auth.json", ".pi/agent/auth.json"]) writeHomeFile(repository, path, "{}");
  const scratch = join(repository.dir, "tmp/orch/batch");
  fs.mkdirSync(scratch, { recursive: true });
  const sockets = { control: join(scratch, "control"), sshAgent: join(repository.dir, "tmp/agent") };
  for (const path of Object.values(sockets)) {
    const server = createServer().listen(path);
    await once(server, "listening");
    onTestFinished(() => server.close());
  }
  const repo = await openRepo(repository.root, { ...repository.env, SSH_AUTH_SOCK: sockets.sshAgent });
  const host = await openHostContext(repo, { passEnv: [], sandboxPaths: { read: [], write: [] } }, scratch);
  createLanesDirectory(host.repo);
  const [lane, otherLane] = ["lane-1", "lane-2"].map((name) => Worktree.open(host.source, name));
  const head = repository.git("rev-parse", "HEAD");
  for (const worktree of [lane, otherLane]) {
    worktree.createDirectories();
    await worktree.checkout(head, head);
  }
  const { cwd, env, wrapper } = createLaunchContext(
    { ...host, sandbox: new ProjectSandbox(macosBackend, host.source, scratch) },
    {
      root: lane.root,
      worktree: lane,
      agent: { choice: { agent: "pi", sandbox: "workspace-write" }, role: "worker" },
      isSandboxed: true,
      isMounted: false,
      tempDirectory: join(scratch, "lane-1"),
      cache: "agents",
    },
  );
  return { repository, lane, otherLane, sockets, env, profile: wrapper.wrap(["true"], cwd, env).argv[2] };
}

test("a worker can use its lane, caches and borrowed objects, and cannot read the checkout or credentials", async () => {
  const { repository, lane, otherLane, env, profile } = await createWorkerProfile();
  const { root, home } = repository;
  const { privateGitDirectory } = lane.paths;
  const objectsLink = fs.readFileSync(join(privateGitDirectory, "objects/info/alternates"), "utf8").trim();
  const expected = {
    [join(lane.root, "README.md")]: "write",
    [join(lane.root, ".vscode/settings.json")]: "write",
    [join(privateGitDirectory, "HEAD")]: "write",
    [join(env.TMPDIR, "file")]: "write",
    [join(env.npm_config_cache, "file")]: "write",
    [join(home, ".pi/agent/auth.json")]: "write",
    [objectsLink]: "read",
    [join(root, ".git/objects/pack/file")]: "read",
    [join(home, ".pi/agent/settings.json")]: "read",
    [join(home, ".toolrc")]: "read",
    [join(root, "README.md")]: "hidden",
    [join(root, ".git/config")]: "hidden",
    [join(otherLane.root, "README.md")]: "hidden",
    [join(home, ".ssh/id_rsa")]: "hidden",
    [join(home, ".codex/auth.json")]: "hidden",
  };
  expect(Object.fromEntries(Object.keys(expected).map((path) => [path, getAccess(profile, path)]))).toEqual(expected);
});

test("a worker can connect to its own Unix sockets, and not to the control socket or the SSH agent", async () => {
  const { lane, sockets, env, profile } = await createWorkerProfile();
  const paths = [join(lane.root, "dev.sock"), join(env.TMPDIR, "dev.sock"), sockets.control, sockets.sshAgent];
  expect(paths.map((path) => isAllowed(profile, "network-outbound", path))).toEqual([true, true, false, false]);
});

test("the command keeps its arguments and environment, and a path with quotes reaches the profile", () => {
  const path = join(createScratchRepository().dir, `it's "$a" #b`);
  fs.mkdirSync(path);
  const wrapper = macosBackend.createWrapper(() => ({ rules: [{ path, access: "write" }], emptyFile: "" }));
  const env = { TMPDIR: tmpdir() };
  expect(wrapper.wrap(["echo", "a b", "$c"], path, env)).toEqual({
    argv: [
      "/usr/bin/sandbox-exec",
      "-p",
      expect.stringContaining(`(subpath ${JSON.stringify(path)})`),
      "echo",
      "a b",
      "$c",
    ],
    cwd: path,
    env,
  });
});

test.each([
  ["sandbox-exec: execvp() of 'pi' failed: No such file or directory", true],
  ["sandbox-exec: sandbox_apply: Operation not permitted", false],
  ["sh: pi: not found", undefined],
])("the start error %j has isMissing %s", (line, expected) => {
  expect(macosBackend.createWrapper().parseStartError(line)?.isMissing).toBe(expected);
});

test("a writable directory loses its permission only to a protected one that contains another writable one", () => {
  const getWriteConfig = (rules) =>
    toSeatbeltConfig(Object.entries(rules).map(([path, access]) => ({ path, access }))).writeConfig;
  expect(getWriteConfig({ "/tmp": "write", "/tmp/repo": "hidden" })).toMatchObject({
    literalAllowOnly: ["/tmp"],
    literalDenyWithinAllow: ["/tmp/repo"],
  });
  expect(getWriteConfig({ "/tmp": "write", "/tmp/home": "read", "/tmp/home/lane": "write" })).toMatchObject({
    literalAllowOnly: ["/tmp/home/lane"],
    literalDenyWithinAllow: [],
  });
});
