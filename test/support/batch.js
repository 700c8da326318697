import fs from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { createScratchRepository, waitUntil } from "./environment.js";
import { getSandboxConfig } from "./programs.js";

/**
 * The command agent of these tests. It runs `<role>.sh` from the task's directory, or else from the test's, with its prompt
 * in "$PROMPT", the number of this call in $N, and shell functions for a worker's actions.
 */
const AGENT = `#!/bin/sh
key=$TEST_ROOT/calls/$ORCH_ROLE-$ORCH_TASK_ID
N=1
until mkdir "$key-$N" 2>/dev/null; do N=$((N + 1)); done
PROMPT=$key-$N/prompt
cat >"$PROMPT"
STATUS=$ORCH_TASK_DIR/STATUS.md
rewrite() { awk "$1" "$STATUS" >"$TMPDIR/status" && cat "$TMPDIR/status" >"$STATUS"; }
tick() { rewrite '!done && sub(/- \\[ \\]/, "- [x]") { done = 1 } 1'; }
tick_all() { rewrite '{ sub(/- \\[ \\]/, "- [x]") } 1'; }
finish() { tick_all; : >"$ORCH_TASK_DIR/.DONE"; }
mark() { : >"$TEST_ROOT/marks/$1"; }
await() { until [ -e "$TEST_ROOT/marks/$1" ]; do sleep 0.05; done; }
script=$ORCH_TASK_DIR/$ORCH_ROLE.sh
[ -f "$script" ] || script=$TEST_ROOT/$ORCH_ROLE.sh
. "$script"
`;

/** Returns what `orch status --json` prints. Calling the built library saves a CLI start for each poll. */
async function readStatus(repo) {
  const { orch } = createRequire(import.meta.url)("../../dist/index.js");
  const { data } = await orch("status", {}, { cwd: repo.root, env: repo.env });
  return JSON.parse(JSON.stringify(data));
}

export const getTaskDirectory = (id) => `taskplane-tasks/${id}-task`;

/** The files of a task directory. By default its worker writes `<id>.txt` and claims completion. */
export function createTaskFiles(
  id,
  { work = `echo ${id} > ${id}.txt; finish`, needs = [], level = 0, steps = 1, header = "", scope = [] } = {},
) {
  const stepText = Array.from(
    { length: steps },
    (_, i) => `### Step ${i + 1}: Part ${i + 1}\n\n- [ ] Do part ${i + 1}\n`,
  );
  const prompt = [
    `# Task: ${id} - Work of ${id}`,
    `**Size:** S\n${header}`,
    `## Review Level: ${level}`,
    `## Mission\n\nThe mission of ${id}.`,
    `## Dependencies\n\n${needs.map((need) => `- ${need}`).join("\n") || "- **None**"}`,
    ...(scope.length > 0 ? [`## File Scope\n\n${scope.map((path) => `- \`${path}\``).join("\n")}`] : []),
    `## Steps\n\n${stepText.join("\n")}`,
    `## Completion Criteria\n\n- [ ] ${id} meets its criterion`,
    "---\n\n## Amendments (Added During Execution)\n",
  ];
  return {
    [`${getTaskDirectory(id)}/PROMPT.md`]: prompt.join("\n\n"),
    [`${getTaskDirectory(id)}/worker.sh`]: `${work}\n`,
  };
}

/** A repository with these tasks, whose agents are shell scripts. `reviewer` and `merger` are scripts too. */
export function createTestRepository({
  tasks = [],
  files = {},
  config = {},
  verify = "true",
  reviewer = "echo 'Verdict: APPROVE'",
  merger = "exit 1",
  worker = "exit 1",
  commit = true,
  ...options
} = {}) {
  const repo = createScratchRepository({ "README.md": "A project\n", ...files }, options);
  for (const name of ["calls", "marks"]) fs.mkdirSync(join(repo.dir, name));
  const agent = join(repo.dir, "agent.sh");
  fs.writeFileSync(agent, AGENT, { mode: 0o755 });
  for (const [role, script] of Object.entries({ reviewer, merger, worker }))
    fs.writeFileSync(join(repo.dir, `${role}.sh`), script);
  const contents = Object.assign(
    { "orch.config.json": JSON.stringify({ agent: { command: [agent] }, verify, ...getSandboxConfig(), ...config }) },
    ...tasks,
  );
  if (commit) repo.commit(contents, "Add tasks");
  else repo.write(contents);

  const marker = (name) => join(repo.dir, "marks", name);
  const calls = (role, id) =>
    fs
      .readdirSync(join(repo.dir, "calls"))
      .filter((name) => name.startsWith(`${role}-${id ? `${id}-` : ""}`))
      .sort((a, b) => a.localeCompare(b, "en", { numeric: true }));
  const view = (data, result) => ({
    ...result,
    ...data,
    getTaskStates: () => Object.fromEntries(data.tasks.map(({ id, state }) => [id, state])),
    getTask: (id) => data.tasks.find((one) => one.id === id),
    show: (path) => repo.git("show", `${data.branch}:${path}`),
    listFiles: () => repo.git("ls-tree", "-r", "--name-only", data.branch).split("\n"),
    listCommitSubjects: () =>
      repo.git("log", "--reverse", "--format=%s", `${data.base}..${data.branch}`).split("\n").filter(Boolean),
    getNoticeText: () => data.notices.map(({ text }) => text).join("\n"),
  });
  const status = async (result) => view(await readStatus(repo), result);
  /** Runs a command, and returns its exit code and output together with the batch's status afterwards. */
  const batch = async (...args) => {
    const { exitCode, all } = await repo.orch(...args);
    return status({ exitCode, all });
  };
  return Object.assign(repo, {
    getStatus: status,
    runCommand: batch,
    run: (...args) => batch("run", ...args),
    /** The prompts that a role was given, in order. */
    listPrompts: (role, id) =>
      calls(role, id).map((name) => fs.readFileSync(join(repo.dir, "calls", name, "prompt"), "utf8")),
    countCalls: (role, id) => calls(role, id).length,
    createMarker: (name) => fs.writeFileSync(marker(name), ""),
    hasMarker: (name) => fs.existsSync(marker(name)),
    waitForMarker: (name) => waitUntil(() => fs.existsSync(marker(name))),
    waitForStatus: (check) => waitUntil(async () => status().then((now) => check(now) && now)),
    /** Waits until the batch's process has ended. */
    waitForBatchExit: () => batch("status", "--watch"),
    getBatchPid() {
      const owners = join(repo.git("rev-parse", "--path-format=absolute", "--git-common-dir"), "orch/owners");
      const newest = Math.max(...fs.readdirSync(owners).map(Number).filter(Boolean));
      return JSON.parse(fs.readFileSync(join(owners, String(newest)), "utf8")).process.pid;
    },
    /** The state that a batch must not change: files, index, HEAD, stash and config. */
    snapshotCheckout() {
      const names = fs.readdirSync(repo.root, { recursive: true }).filter((name) => !/^\.git(\/|$)/.test(name));
      const paths = [...names, ".git/index", ".git/HEAD", ".git/config"].filter((name) =>
        fs.lstatSync(join(repo.root, name)).isFile(),
      );
      const contents = Object.fromEntries(
        paths.map((name) => [name, fs.readFileSync(join(repo.root, name), "latin1")]),
      );
      return { contents, head: repo.git("rev-parse", "HEAD"), stash: repo.git("stash", "list", "--format=%H") };
    },
  });
}
