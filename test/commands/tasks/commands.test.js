import { expect, test } from "vitest";
import { createScratchRepository } from "../../support/environment.js";
import { createPrompt, createTaskFolders } from "../../support/tasks.js";

const CHAIN = {
  ...createTaskFolders({
    "A-1": {},
    "A-2": { needs: ["A-1"] },
    "A-3": { needs: ["A-2"] },
    "B-1": { needs: ["A-3 (soft)"] },
  }),
  "taskplane-tasks/A-1-work/.DONE": "",
};
const FAULTY = {
  ...createTaskFolders({
    "A-1": { needs: ["A-2"] },
    "A-2": { needs: ["A-1"] },
    "B-1": { needs: ["B-9"] },
    "C-1": { steps: "" },
    "D-1": {},
  }),
};

test("list gives every task with its state and hard dependencies", async () => {
  expect(await createScratchRepository(CHAIN).json("list")).toMatchObject({
    tasks: [
      { id: "A-1", title: "Do A-1", state: "done", dependsOn: [] },
      { id: "A-2", state: "waiting", dependsOn: ["A-1"] },
      { id: "A-3", state: "waiting", dependsOn: ["A-2"] },
      { id: "B-1", state: "waiting", dependsOn: [], after: ["A-3"] },
    ],
    problems: [],
  });
});

test("plan gives the waves, and names a held task with its remedy", async () => {
  const repo = createScratchRepository(CHAIN);
  expect((await repo.json("plan", "all", "--refresh")).waves).toEqual([["A-2"], ["A-3"], ["B-1"]]);
  expect((await repo.orch("plan", "A-3")).stdout).toMatch(/A-3 needs A-2, which is not in the target\nAdd --with-deps/);
});

test("faults are reported together and stop a plan that they touch, but never a list", async () => {
  const repo = createScratchRepository(FAULTY);
  const [plan, lint, list, clean] = await Promise.all([
    repo.orch("plan", "all"),
    repo.orch("lint"),
    repo.orch("list", "--json"),
    repo.orch("plan", "D-1"),
  ]);
  expect([plan, lint, list, clean].map(({ exitCode }) => exitCode)).toEqual([2, 2, 0, 0]);
  for (const { all } of [plan, lint]) {
    expect(all).toContain("A-1-work/PROMPT.md:7  Dependency cycle: A-1 → A-2 → A-1.");
    expect(all).toContain("B-1-work/PROMPT.md:7  B-1 depends on B-9");
    expect(all).toContain("C-1-work/PROMPT.md:1  C-1 has nothing to do");
  }
  const { tasks, problems } = JSON.parse(list.stdout);
  expect([tasks.length, problems.length]).toEqual([5, 3]);
});

test("a target may point at a task outside the configured folders", async () => {
  const repo = createScratchRepository(createTaskFolders({ "X-1": {}, "X-2": { needs: ["X-1"] } }, "side/jobs"));
  expect((await repo.json("plan", "side/jobs/X-2-work/PROMPT.md", "--with-deps")).waves).toEqual([["X-1"], ["X-2"]]);
});

test("deps follows a task in both directions", async () => {
  const repo = createScratchRepository(CHAIN);
  expect((await repo.json("deps", "all", "--task", "a-3")).tasks).toMatchObject([
    { upstream: ["A-2", "A-1"], downstream: [] },
  ]);
  expect((await repo.orch("deps", "--task", "A-9")).exitCode).toBe(2);
});

test("new takes the next ID, moves the counter, and makes a task that lints", async () => {
  const repo = createScratchRepository({
    "taskplane-tasks/CONTEXT.md": "**Next Task ID:** WEB-004\r\n",
    "taskplane-tasks/archive/WEB-006-old/PROMPT.md": createPrompt("WEB-006"),
    "taskplane-tasks/archive/WEB-006-old/.DONE": "",
  });
  const created = await repo.json(
    "new",
    "Café orders: CSV",
    "--depends-on",
    "web-006",
    "--step",
    "Write",
    "--step",
    "Test",
  );
  expect(created).toMatchObject({ id: "WEB-007", dir: "taskplane-tasks/WEB-007-cafe-orders-csv" });
  expect(repo.read("taskplane-tasks/CONTEXT.md")).toBe("**Next Task ID:** WEB-008\r\n");
  expect(await repo.json("list", "WEB-007")).toMatchObject({
    tasks: [{ title: "Café orders: CSV", dependsOn: ["WEB-006"], steps: [{ name: "Write" }, { name: "Test" }] }],
    problems: [],
    warnings: [],
  });
});

test.each([
  ["--depends-on", "A-9"],
  ["--prefix", "../up"],
  ["--area", "nowhere"],
])("new with %s %s writes nothing", async (...option) => {
  const repo = createScratchRepository(CHAIN);
  expect((await repo.orch("new", "Title", ...option)).exitCode).toBe(2);
  expect(repo.git("status", "--porcelain")).toBe("");
});

test("list and plan go by what a batch has done before it is integrated", async () => {
  const shell = (script, needs) => ({
    header: "**Agent:** shell",
    needs,
    steps: `### Step 1: Run\n\n\`\`\`sh\n${script}\n\`\`\``,
  });
  const repo = createScratchRepository(
    createTaskFolders({ "A-1": shell("echo a > a"), "A-2": shell("exit 1"), "A-3": shell("echo c > c", ["A-1"]) }),
  );
  const states = async () => (await repo.json("list")).tasks.map(({ state }) => state);
  const { tasks } = await repo.json("run", "A-1", "A-2");
  expect(await states()).toEqual(["done", tasks.find(({ id }) => id === "A-2").state, "waiting"]);
  expect(await repo.json("plan", "A-3")).toMatchObject({ waves: [["A-3"]], learned: {} });
  repo.git("switch", "-q", "-c", "other");
  expect(await states()).toEqual(["waiting", "waiting", "waiting"]);
});
