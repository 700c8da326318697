// These install the production dependencies from the registry, or from npm's cache where it has them.
import { once } from "node:events";
import fs from "node:fs";
import { createServer } from "node:http";
import { homedir } from "node:os";
import { join } from "node:path";
import { execa } from "execa";
import { expect, onTestFinished, test } from "vitest";
import { installPi, PI_COMMAND } from "../support/agents.js";
import { createScratchRepository, PACKAGE_ROOT } from "../support/environment.js";
import { createSuccessScript, startMockModel } from "../support/model.js";
import { EXAMPLE_COMMAND, EXAMPLE_DIRECTORY, expectExampleIntegrated, startPiSession } from "../support/pi.js";
import { getSandboxConfigFiles } from "../support/programs.js";

const TIMEOUT_MS = 480_000;
const NETWORK = Object.entries(process.env).filter(([name]) =>
  /_proxy$|^NODE_EXTRA_CA_CERTS$|^npm_config_registry$/i.test(name),
);
const NPM = {
  ...Object.fromEntries(NETWORK),
  npm_config_cache: process.env.npm_config_cache ?? join(homedir(), ".npm"),
  npm_config_userconfig: process.env.npm_config_userconfig ?? join(homedir(), ".npmrc"),
  npm_config_prefer_offline: "true",
  npm_config_audit: "false",
};

/** A repository of this checkout's files, with nothing built or installed, and a project to use it on. */
async function setUp() {
  const source = createScratchRepository({}, { commit: false });
  const { stdout } = await execa("git", ["ls-files", "-z", "--cached", "--others", "--exclude-standard"], {
    cwd: PACKAGE_ROOT,
  });
  for (const file of stdout.split("\0").filter((file) => file && fs.existsSync(join(PACKAGE_ROOT, file)))) {
    fs.cpSync(join(PACKAGE_ROOT, file), join(source.root, file));
  }
  source.commit();
  const repo = installPi(
    createScratchRepository({ "README.md": "A project\n", ...getSandboxConfigFiles() }),
    await startMockModel(createSuccessScript(EXAMPLE_COMMAND)),
  );
  const run = ([file, ...args], cwd = repo.root, env = {}) =>
    execa(file, args, { cwd, env: { ...repo.env, ...NPM, ...env }, extendEnv: false, stdin: "ignore" });
  return { source, repo, run };
}

async function installAndRun(spec, { source, repo, run }) {
  await run(["npm", "install", "--global", "--allow-git=root", "--prefix", repo.dir, spec]);
  fs.rmSync(source.root, { recursive: true });
  await run(["taskplane", "init", "--preset", "full"]);
  await run(["orch", "run", EXAMPLE_DIRECTORY]);
  await run(["orch", "integrate"]);
  expectExampleIntegrated(repo);
  return join(repo.dir, "lib/node_modules/pi-orchard");
}

test("installed from a tarball it runs a task, loads in pi, and is a library with types", {
  timeout: TIMEOUT_MS,
}, async () => {
  const fixture = await setUp();
  const { source, repo, run } = fixture;
  fs.symlinkSync(join(PACKAGE_ROOT, "node_modules"), join(source.root, "node_modules"));
  const { stdout } = await run(["npm", "pack", "--silent", "--pack-destination", repo.dir], source.root);
  const installed = await installAndRun(join(repo.dir, stdout), fixture);
  expect(await (await startPiSession(repo, ["-e", installed])).type("/orch-status")).toContain("EXAMPLE-001");

  const user = join(repo.dir, "lib/use.mts");
  fs.writeFileSync(
    user,
    'import { InputError } from "pi-orchard";\nconsole.log(new InputError("no").problems[0]?.line satisfies number | undefined);',
  );
  const types = ["--typeRoots", join(PACKAGE_ROOT, "node_modules/@types"), "--types", "node"];
  await run([join(PACKAGE_ROOT, "node_modules/.bin/tsc"), "--strict", "--module", "nodenext", ...types, user]);
  expect((await run(["node", user.replace(/ts$/, "js")])).stdout).toBe("0");
});

test("installed from a git URL it runs a task", { timeout: TIMEOUT_MS }, async () => {
  const fixture = await setUp();
  await installAndRun(`git+file://${fixture.source.root}`, fixture);
});

test("installed by pi from a git URL it runs a task", { timeout: TIMEOUT_MS }, async () => {
  const { source, repo, run } = await setUp();
  source.git("update-server-info");
  const server = createServer((request, response) => {
    const file = join(
      source.root,
      ".git",
      new URL(request.url, "http://git").pathname.replace(/^\/owner\/orchard(\.git)?/, ""),
    );
    fs.readFile(file, (error, bytes) => response.writeHead(error ? 404 : 200).end(bytes));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close());
  await run([...PI_COMMAND, "install", `http://127.0.0.1:${server.address().port}/owner/orchard.git`], repo.root, {
    PI_OFFLINE: undefined,
  });

  const pi = await startPiSession(repo, []);
  await pi.type("/orch-init --preset full");
  await pi.type(`/orch ${EXAMPLE_DIRECTORY}/PROMPT.md`);
  await pi.waitForOutput(/Batch finished/);
  await pi.type("/orch-integrate");
  expectExampleIntegrated(repo);
});
