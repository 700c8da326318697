import { join } from "node:path";
import { test } from "vitest";
import { createTestRepository } from "./batch.js";
import { CLI_PATH, NODE_EXECUTABLE } from "./environment.js";
import { requireProgram } from "./programs.js";
import { startTemporalServer, startWorker } from "./temporal.js";

/** A test that needs a Temporal server. In CI a missing server is a failure. */
export const testWithTemporal = (name, body) =>
  test(name, { timeout: 360_000 }, () => {
    requireProgram("temporal");
    return body();
  });

/** A test repository with a bare `origin` that holds its branch. */
export function createRepositoryWithOrigin(options) {
  const repo = createTestRepository(options);
  const origin = join(repo.dir, "origin.git");
  repo.git("clone", "-q", "--bare", ".", origin);
  repo.git("remote", "add", "origin", `file://${origin}`);
  const remoteRefs = () => repo.git("--git-dir", origin, "for-each-ref", "--format=%(refname)").split("\n");
  return Object.assign(repo, { origin, remoteRefs });
}

/** The same with a Temporal server. `timeout` is the seconds of silence after which a worker counts as lost. */
export async function createRemoteFixture({ timeout = 60, remembers = true, ...options }) {
  const repo = createRepositoryWithOrigin({ ...options, env: { ORCH_WORKER_TIMEOUT: `${timeout}` } });
  const db = join(repo.dir, "temporal.db");
  const server = await startTemporalServer({ env: repo.env, db: remembers && db });
  const site = { ...repo, orch: [NODE_EXECUTABLE, CLI_PATH], origin: `file://${repo.origin}`, address: server.address };
  return Object.assign(repo, {
    server,
    db,
    worker: (name, { lanes = 1, args = [], env, orch = site.orch } = {}) =>
      startWorker({ ...site, orch, env: { ...repo.env, ...env } }, name, "--lanes", `${lanes}`, ...args),
    runRemotely: (...args) => repo.run(...args, "--temporal", server.address),
  });
}

const TIME = /\d{4}-\d\d-\d\d(T[\d:.]+Z)?/g;
const ITERATION = /\*\*Iteration:\*\* [1-9]\d*/;
const REVIEW_NUMBER = /\bR\d{3}\b/g;

/** Reviews run concurrently, and are numbered and listed in order of completion. */
function normalizeReviewOrder(text) {
  const lines = text.replace(REVIEW_NUMBER, "R").split("\n");
  const rows = lines.filter((line) => line.startsWith("| R |")).sort();
  return lines.map((line) => (line.startsWith("| R |") ? rows.shift() : line)).join("\n");
}

/** The files of a batch's branch, with timestamps, review order and iteration counts normalized. */
export const readNormalizedTree = (batch) =>
  Object.fromEntries(
    batch
      .listFiles()
      .map((path) => [
        path.replace(REVIEW_NUMBER, "R"),
        normalizeReviewOrder(batch.show(path).replace(TIME, "<time>").replace(ITERATION, "<iteration>")),
      ]),
  );
