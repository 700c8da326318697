import { expect, test } from "vitest";
import { createPlan } from "../../src/plan/plan.js";
import {
  createBacklogRepository,
  createDraft,
  createPlanningDoc,
  getDependencyIdsById,
  getDocPath,
  getStatesById,
  TEXT_VARIANTS,
} from "../support/backlogs.js";

async function getWaves(repo, targets = []) {
  return createPlan((await repo.load()).tasks, { targets, lanes: 4, root: repo.root, cwd: repo.root }).waves;
}

test.each([
  ["- [x] One\n- [ ] Two\n", "open"],
  ["- [X] One\n  - [ ] A nested box\n```\n- [ ] An example\n```\n1. [ ] A plan\n", "done"],
  ["- [x] One\n- [-] Dropped\n", "done"],
  ["* [ ] Another bullet\n", "open"],
  ["**Status: BLOCKED** on the palette\n- [ ] One\n", "blocked"],
  ["**Status:** blocked\n- [ ] One\n", "blocked"],
  ["Status: BLOCKED\n- [ ] One\n", "blocked"],
  ["- **Status:** `blocked`\n- [ ] One\n", "blocked"],
  ["## ⛔ Status: 🚫 Blocked\n- [ ] One\n", "blocked"],
  ["Status: unblocked\n- [ ] Status: blocked is shown in red\n", "open"],
  ["```\nStatus: BLOCKED\n```\n- [ ] One\n", "open"],
  ["Only prose.\n", "skipped"],
])("%j is %s", async (body, state) => {
  expect(getStatesById(await createBacklogRepository(createPlanningDoc("0.1.1", body)).load())).toEqual({
    "0.1.1": state,
  });
});

test("tasks run one after another in numeric order, past those that are done or blocked", async () => {
  const repo = createBacklogRepository({
    ...createPlanningDoc("0.10.1"),
    ...createPlanningDoc("0.2.10"),
    ...createPlanningDoc("0.2.9"),
    ...createPlanningDoc("0.2.2", "**Status: BLOCKED** on the palette\n- [ ] One\n"),
    ...createPlanningDoc("0.2.1", "- [x] One\n"),
  });
  expect(await getWaves(repo)).toEqual([["0.2.9"], ["0.2.10"], ["0.10.1"]]);
  expect(await getWaves(repo, ["0.10.1", "0.2.9"])).toEqual([["0.2.9"], ["0.10.1"]]);
  expect((await repo.load()).tasks[1]).toMatchObject({ title: "Part 0.2.2", reason: "BLOCKED on the palette" });
});

test("a task that names its dependencies leaves the order, and the next one waits for it too", async () => {
  const createDependentDoc = (id, words) => createPlanningDoc(id, `**Depends on:** ${words}\n\n- [ ] One\n`);
  const repo = createBacklogRepository({
    ...createPlanningDoc("0.1.1"),
    ...createDependentDoc("0.1.2", "None. Independent of 0.1.1"),
    ...createDependentDoc("0.1.3", "Task 0.1.1 (for 2.0.0) and 0.1.2."),
    ...createDependentDoc("0.1.4", "the new palette"),
  });
  expect(await getWaves(repo)).toEqual([["0.1.1", "0.1.2"], ["0.1.3"], ["0.1.4"]]);
  expect(getDependencyIdsById(await repo.load())["0.1.3"]).toEqual(["0.1.1", "0.1.2"]);
});

test.each(Object.entries(TEXT_VARIANTS))(
  "with %s, a write-back ticks the boxes and nothing else",
  async (_name, save) => {
    const createText = (mark) =>
      save(`# Task 0.1.1: Café\n\n- [${mark}] One\n  - [ ] Nested\n~~~\n- [ ] Code\n~~~\n- [${mark}] Two\n`);
    const repo = createBacklogRepository({ [getDocPath("0.1.1")]: createText(" ") });
    expect((await repo.load()).tasks).toMatchObject([{ title: "Café", criteria: ["One", "Two"] }]);
    expect(await repo.getCompletedText("0.1.1")).toBe(createText("x"));
  },
);

test("a document that cannot be read or run is named, and the others are listed", async () => {
  const pathWithoutId = "docs/planning/phase-0/sprint-1/task-template.md";
  const { tasks, problems } = await createBacklogRepository({
    ...createPlanningDoc("0.1.1"),
    ...createPlanningDoc("0.1.2", "No boxes.\n"),
    ...createPlanningDoc("0.1.3", "```\n- [x] One\n\n- [ ] Two\n"),
    [getDocPath("0.1.4")]: Buffer.from("\uFEFF- [ ] One", "utf16le"),
    [pathWithoutId]: "- [ ] One\n",
  }).load();
  expect(tasks.map(({ id }) => id)).toEqual(["0.1.1", "0.1.2", "0.1.3"]);
  expect(problems.map(({ file, line, severity }) => [file, line, severity]).sort()).toEqual([
    [getDocPath("0.1.2"), 1, "warning"],
    [getDocPath("0.1.3"), 3, "error"],
    [getDocPath("0.1.4"), 1, "error"],
    [pathWithoutId, 1, "warning"],
  ]);
});

test("drafts take the next numbers of the highest sprint, and their text stays text", async () => {
  const repo = createBacklogRepository({ ...createPlanningDoc("0.9.1"), ...createPlanningDoc("0.10.9") });
  const description = "Status: BLOCKED\nDepends on: 9.9.9\n- [ ] Not a criterion\n```";
  await (await repo.load()).source.create([
    createDraft("a", { description }),
    createDraft("b", { dependsOn: ["a", "0.9.1"] }),
  ]);
  const backlog = await repo.load();
  expect(backlog.tasks[2]).toMatchObject({ file: getDocPath("0.10.10", "do-a"), state: "open", criteria: ["a works"] });
  expect(getDependencyIdsById(backlog)).toMatchObject({ "0.10.10": [], "0.10.11": ["0.10.10", "0.9.1"] });
});

test("the first draft starts phase 0, sprint 1", async () => {
  const { source } = await createBacklogRepository({}).load({ source: "docs" });
  expect(await source.create([createDraft("a")])).toEqual([{ key: "a", id: "0.1.1" }]);
});
