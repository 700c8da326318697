import { join } from "node:path";
import { expect, test } from "vitest";
import { readReservations, releaseRemotely, reserveLocally, reserveRemotely } from "../../src/git/reservations.js";
import { createScratchRepository } from "../support/environment.js";

const BRANCH = "task/01-one";

/** A repository, its origin, and a second clone. */
function createClones() {
  const repo = createScratchRepository({ "a.txt": "a" });
  const [origin, other] = ["origin.git", "other"].map((name) => join(repo.dir, name));
  repo.git("clone", "-q", "--bare", ".", origin);
  repo.git("remote", "add", "origin", origin);
  repo.git("fetch", "-q");
  repo.git("clone", "-q", origin, other);
  return { repo, other: { root: other, env: repo.env }, claimed: () => repo.git("-C", origin, "rev-parse", BRANCH) };
}

test("one of several concurrent reservations in one repository succeeds", async () => {
  const repo = createScratchRepository();
  const results = await Promise.all([1, 2, 3, 4].map(() => reserveLocally(repo, BRANCH)));
  expect(results.filter(Boolean)).toHaveLength(1);
});

test("one of two concurrent reservations from different clones succeeds", async () => {
  const { repo, other } = createClones();
  expect((await Promise.all([repo, other].map((environment) => reserveRemotely(environment, BRANCH)))).sort()).toEqual([
    "lost",
    "won",
  ]);
});

test("a reservation publishes no commit, and never moves another user's", async () => {
  const { repo, other, claimed: getReservedCommit } = createClones();
  const published = repo.git("rev-parse", "HEAD");
  repo.commit({ "private.txt": "x" });
  expect(await reserveRemotely(repo, BRANCH)).toBe("won");
  expect(getReservedCommit()).toBe(published);
  repo.git("push", "-q", "origin", "main");
  repo.git("-C", other.root, "pull", "-q");
  expect(await reserveRemotely(other, BRANCH)).toBe("lost");
  expect(getReservedCommit()).toBe(published);
});

test("a reservation with unmerged commits is not released", async () => {
  const { repo, other, claimed: getReservedCommit } = createClones();
  repo.commit({ "work.txt": "x" });
  repo.git("push", "-q", "origin", `HEAD:refs/heads/${BRANCH}`);
  expect(await releaseRemotely(other, BRANCH)).toBe(false);
  expect(getReservedCommit()).toBe(repo.git("rev-parse", "HEAD"));
  expect(await releaseRemotely(repo, BRANCH)).toBe(true);
  expect((await readReservations(other)).remote).toEqual([]);
});

test("if origin is unreachable, the reservations from the last fetch are used", async () => {
  const { repo } = createClones();
  await reserveRemotely(repo, BRANCH);
  repo.git("remote", "set-url", "origin", join(repo.dir, "gone.git"));
  expect(await readReservations(repo)).toEqual({
    local: [],
    remote: [BRANCH],
    origin: "unreachable",
    isPrefixTaken: false,
  });
});
