import { openRepo } from "../../../src/git/repo.js";
import { openPullRequestLanding } from "../../../src/landing/pull-request/strategy.js";
import { createTask } from "../../../src/tasks/render.js";
import { createScratchRepository } from "../environment.js";
import { attachFakeHost } from "./index.js";

/** The landing with a test in the engine's place, so that it can act between any two steps. Git is real. */
export async function createLandingFixture(kind, rules, request = {}) {
  const repo = createScratchRepository({ "shared.txt": "start\n" });
  const { forge, server } = await attachFakeHost(kind, repo, { computing: 0, ...rules });
  const calls = { merged: [], notices: [], halts: [], verifiedTrees: [] };
  const batch = { id: "batch-1", order: [], tasks: {} };
  const source = { name: "tracker", paths: () => [], merged: async (task) => void calls.merged.push(task.id) };

  const open = async () =>
    openPullRequestLanding({
      repo: await openRepo(repo.root, repo.env),
      source,
      sourceNames: ["tracker"],
      readTasks: async () => [],
      request: { loop: true, ...request },
      getBatch: () => batch,
      recordNotice: (text) => calls.notices.push(text),
      haltBatch: (reason) => calls.halts.push(reason),
    });

  /** A reviewed task that writes `files`. `passes(commit)` is its verify command. */
  function createRequest(id, files, { title = "Greet", passes = () => true, verify = "passed" } = {}) {
    const reviews = [{ type: "code", verdict: "APPROVE", text: "Sound.\n/merge" }];
    batch.tasks[id] ??= { id, attempt: 1, reworks: {}, reviews };
    const stop = new AbortController();
    return {
      task: createTask({ id, title, file: "https://tracker.invalid/1" }),
      stop,
      signal: stop.signal,
      enter() {},
      async stack(parent) {
        repo.git("checkout", "-q", "--detach", parent);
        repo.commit(files, `task(${id}): ${title}`);
        return { kind: "candidate", commit: repo.git("rev-parse", "HEAD"), parent };
      },
      async verifyCandidate({ commit }) {
        calls.verifiedTrees.push(repo.git("rev-parse", `${commit}^{tree}`));
        return passes(commit) ? { kind: "verified", verify } : { kind: "rejected", gate: "verify", output: "red" };
      },
      classifyFailure: async () => ({ kind: "rework", gate: "verify", feedback: "red" }),
    };
  }

  /** What the engine does with rework. */
  function recordRework(id) {
    batch.tasks[id].reworks["pull-request"] = (batch.tasks[id].reworks["pull-request"] ?? 0) + 1;
  }

  const getMainTree = () => forge.git("rev-parse", "main^{tree}");
  return {
    repo,
    forge,
    server,
    calls,
    batch,
    source,
    open,
    createRequest,
    recordRework,
    getMainTree,
    landing: await open(),
  };
}
