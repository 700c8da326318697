import { expect, test } from "vitest";
import {
  createBacklogRepository,
  createDraft,
  createHarnessFile,
  createHarnessTask,
  getDependencyIdsById,
  getStatesById,
  HARNESS_MD,
  listChangedLines,
  TEXT_VARIANTS,
} from "../support/backlogs.js";

const body =
  "**Description:** Reset it.\n\n**Files:**\n- `src/reset.ts` — new\n\n**Acceptance criteria:**\n- [ ] The link expires\n";
const backlogFiles = createHarnessFile(
  createHarnessTask(1, { status: "done" }),
  createHarnessTask(2, { status: "in_progress" }),
  createHarnessTask(3, { status: "blocked", needs: "[1, 2]", body }),
  createHarnessTask(4, { status: "blocked" }),
  createHarnessTask(5, { status: "deferred" }),
);

test("blocked means waiting for a task with dependencies, and blocked for one without", async () => {
  const backlog = await createBacklogRepository(backlogFiles).load();
  expect(backlog.problems).toEqual([]);
  expect(getStatesById(backlog)).toEqual({ 1: "done", 2: "open", 3: "open", 4: "blocked", 5: "skipped" });
  expect(backlog.tasks[2]).toMatchObject({
    title: "Part 3",
    priority: "high",
    dependencies: [{ id: "1" }, { id: "2" }],
    fileScope: ["src/reset.ts"],
    criteria: ["The link expires"],
    prompt: expect.stringContaining("Reset it."),
  });
});

test.each(Object.entries(TEXT_VARIANTS))("with %s, a write-back changes only the status line", async (_name, save) => {
  const text = save(backlogFiles[HARNESS_MD]);
  expect(listChangedLines(text, await createBacklogRepository({ [HARNESS_MD]: text }).getCompletedText("3"))).toEqual([
    "| **Status** | `done` |",
  ]);
});

test("subtasks are steps, and are done with their task", async () => {
  const createSubtask = (id, options) => `#${createHarnessTask(id, options)}`;
  const files = createHarnessFile(
    createHarnessTask(1),
    createSubtask("1.1", { status: "blocked", needs: "[1.2]" }),
    createSubtask("1.2"),
  );
  const repo = createBacklogRepository(files);
  expect((await repo.load()).tasks).toMatchObject([{ id: "1", steps: [{ name: "Part 1.2" }, { name: "Part 1.1" }] }]);
  expect(listChangedLines(files[HARNESS_MD], await repo.getCompletedText("1"))).toHaveLength(3);
});

test("translated labels are read", async () => {
  const text = createHarnessFile(createHarnessTask(1), createHarnessTask(2, { needs: "[1]" }))
    [HARNESS_MD].replaceAll("## Task", "## Tarefa")
    .replaceAll("Dependencies", "Dependências");
  expect(getDependencyIdsById(await createBacklogRepository({ [HARNESS_MD]: text }).load())).toEqual({
    1: [],
    2: ["1"],
  });
});

test("headings without a space after the hashes are parsed as in PROMPT.md", async () => {
  const text = createHarnessFile(createHarnessTask(1), createHarnessTask(2))[HARNESS_MD].replace(/^(#{2,}) /gm, "$1");
  expect(getStatesById(await createBacklogRepository({ [HARNESS_MD]: text }).load())).toEqual({ 1: "open", 2: "open" });
});

test("tables in a task's text or in a code block are not tasks", async () => {
  const text = `| Column | Type |\n|---|---|\n| id | uuid |\n\n#### Schema\n\n| Column | Type |\n|---|---|\n| id | uuid |\n| status | text |\n\n\`\`\`\n${createHarnessTask(9)}\`\`\`\n`;
  const backlog = await createBacklogRepository(createHarnessFile(createHarnessTask(1, { body: text }))).load();
  expect([getStatesById(backlog), backlog.problems]).toEqual([{ 1: "open" }, []]);
});

test.each([
  ["# Plan\n\n| ID | Entrega | Estado |\n|---|---|---|\n| IAM-002 | Login | pending |\n", 3, /layout/],
  ["## Tasks\n\n### Task 1\n\nNo table.\n", 3, /no table with a Status row/],
  [`## Tasks\n${createHarnessTask(1, { needs: "after the login work" })}`, 10, /not a list of IDs/],
  [`## Tasks\n${createHarnessTask(1, { status: "pendng" })}`, 8, /unknown status/],
  [`## Tasks\n${createHarnessTask(1).replace("Dependencies", "Needs")}`, 2, /no Dependencies row/],
  [`## Tasks\n${createHarnessTask(1)}\`\`\`\n${createHarnessTask(2)}`, 12, /never closed/],
  [`## Tasks\n${createHarnessTask(1)}## Backend\n${createHarnessTask(2)}`, 13, /outside "## Tasks"/],
])("malformed file %# gives its name, line and cause", async (text, line, message) => {
  const { problems } = await createBacklogRepository({ [HARNESS_MD]: text }).load();
  expect(problems).toMatchObject([{ file: HARNESS_MD, line, message: expect.stringMatching(message) }]);
});

test("drafts go at the end of the Tasks section, and their text stays text", async () => {
  const repo = createBacklogRepository(backlogFiles);
  const description = `## Summary\n${createHarnessTask(99)}`;
  await (await repo.load()).source.create([
    createDraft("a", { title: "A | B", description, dependsOn: ["3"] }),
    createDraft("b"),
  ]);
  const backlog = await repo.load();
  expect(backlog.tasks.slice(5)).toMatchObject([
    { id: "6", title: "A | B", state: "open", dependencies: [{ id: "3" }], criteria: ["a works"] },
    { id: "7" },
  ]);
  expect(repo.read(HARNESS_MD)).toMatch(/---\n+## Summary\n\nAll of it.\n$/);
});

test("drafts can start the file", async () => {
  const repo = createBacklogRepository({});
  await (await repo.load({ source: "harness" })).source.create([createDraft("a")]);
  expect(getStatesById(await repo.load())).toEqual({ 1: "open" });
});
