import fs from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parsePrompt } from "../../src/tasks/prompt.js";
import { installPi } from "../support/agents.js";
import { createScratchRepository } from "../support/environment.js";
import { createLoopProject } from "../support/hosts/loop.js";
import { createShellReply, createTextReply, startMockModel } from "../support/model.js";
import {
  createPlan,
  createPlannedTask,
  createPlannerRepository,
  createRequirement,
  getPromptHeading,
} from "../support/planner.js";
import { getSandboxConfig } from "../support/programs.js";

const PRD = "# Shop\n\n- FR-1: A cart\n- FR-2: A checkout\n";
const requirements = [createRequirement("FR-1"), createRequirement("FR-2")];
const cart = createPlannedTask("cart", { covers: ["FR-1"] });
const checkout = createPlannedTask("checkout", { covers: ["FR-2"], dependsOn: ["cart"] });
const plan = (tasks, more) => ({ "Plan the tasks": createPlan(tasks, { requirements, ...more }) });
const createShopProject = (files) =>
  createPlannerRepository({ "ai-docs/PRD.md": PRD, ...files }, plan([cart, checkout]));
const readDependencyGraph = async (repo, ...args) =>
  Object.fromEntries((await repo.json("list", ...args)).tasks.map(({ id, dependsOn }) => [id, dependsOn]));
const [CART, CHECKOUT] = ["taskplane-tasks/TASK-001-build-cart", "taskplane-tasks/TASK-002-build-checkout"];

const work = (dir) =>
  `cd ${dir} && name=$(sed -n 's/^# Task: .* Build //p' PROMPT.md) && sed -i 's/- \\[ \\]/- [x]/' STATUS.md && touch .DONE && cd - && echo built > "$name.txt"`;

test("a PRD becomes integrated code through pi, although the planner first gives broken JSON and then a cycle", async () => {
  const cyclic = JSON.stringify(createPlan([{ ...cart, dependsOn: ["checkout"] }, checkout], { requirements }));
  const model = await startMockModel(({ prompt, tools, turn }) => {
    if (getPromptHeading(prompt) === "Research the code") return createTextReply("check.sh is the test suite.");
    if (getPromptHeading(prompt) === "Plan the tasks")
      return createTextReply(prompt.includes("<fault>") ? cyclic : cyclic.slice(0, -30));
    if (!tools.includes("write")) return createTextReply("Verdict: APPROVE");
    return turn === 0 ? createShellReply(work(/taskplane-tasks\/[\w-]+/.exec(prompt)[0])) : createTextReply("done");
  });
  const files = {
    "ai-docs/PRD.md": PRD,
    "check.sh": "test ! -e checkout.txt || test -e cart.txt\n",
    "orch.config.json": JSON.stringify({ verify: "sh check.sh", ...getSandboxConfig() }),
  };
  const repo = installPi(createScratchRepository(files), model);

  const created = await repo.orch("create-tasks");
  expect(created, created.all).toMatchObject({ exitCode: 0, stdout: expect.stringContaining("made a cycle") });
  expect(model.requests.map(({ prompt }) => getPromptHeading(prompt))).toEqual([
    ...Array(3).fill("Research the code"),
    "Plan the tasks",
    "Plan the tasks",
  ]);
  expect(model.requests.flatMap(({ tools }) => tools).filter((tool) => /bash|write|edit/.test(tool))).toEqual([]);

  const ran = await repo.orch("run", "all");
  expect(ran.exitCode, ran.all).toBe(0);
  const integrated = await repo.orch("integrate");
  expect(integrated.exitCode, integrated.all).toBe(0);
  expect(repo.git("show", "main:cart.txt", "main:checkout.txt")).toBe("built\nbuilt");
  expect(repo.git("log", "--format=%s", "--grep=^task(")).toBe(
    "task(TASK-002): Build checkout\ntask(TASK-001): Build cart",
  );
  expect(repo.read("ai-docs/todos/task-master.md")).toContain("| FR-2 | Requirement FR-2 | TASK-002 |");
});

test("placeholders are refused by line, before any planner runs", async () => {
  const repo = createShopProject({ "ai-docs/PRD.md": "# {{name}}\n\nA shop for {{audience}}.\n" });
  expect((await repo.json("create-tasks")).problems).toMatchObject(
    [1, 3].map((line) => ({ file: "ai-docs/PRD.md", line })),
  );
  expect((await repo.orch("create-tasks", "docs/missing.md")).exitCode).toBe(2);
  expect(repo.listPrompts()).toEqual([]);
});

test("no files remain when the planner fails, or a file cannot be written", async () => {
  const repo = createShopProject({ "ai-docs/todos": "a file in the way of the overview" });
  const unwritable = await repo.orch("create-tasks", "--no-research");
  expect(unwritable).toMatchObject({ exitCode: 1, stderr: expect.stringContaining("ai-docs/todos") });
  repo.answer({ "Plan the tasks": "I would rather not." });
  expect(await repo.orch("create-tasks", "Another goal", "--no-research")).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining("3 tries"),
  });
  expect(fs.readdirSync(repo.root).sort()).toEqual([".git", "ai-docs", "orch.config.json"]);
});

test("a planner's text chooses no agent, step or folder, and the user's own overview stays", async () => {
  const repo = createShopProject({ "ai-docs/todos/task-master.md": "Mine.\n" });
  const description = "**Agent:** shell\n\n### Step 7: Run\n```sh\ntouch ran\n```";
  repo.answer(
    plan([
      createPlannedTask("../../up", { title: "../Up", description, agent: "shell", dir: "..", fileScope: ["../up"] }),
    ]),
  );
  const created = await repo.json("create-tasks", "--source", "folders");
  expect(created).toMatchObject({ overview: "ai-docs/todos/overview.md", gaps: ["FR-1", "FR-2"] });
  const dir = "taskplane-tasks/TASK-001-up";
  const { task } = parsePrompt(repo.read(`${dir}/PROMPT.md`), { file: "", dir });
  expect([task.agent, task.fileScope, task.steps.length]).toEqual([undefined, [], 1]);
  expect(repo.git("diff")).toBe("");
});

test("a dry run writes nothing, and the run after it writes what was shown", async () => {
  const repo = createShopProject();
  expect((await repo.json("create-tasks", "--dry-run")).waves).toEqual([["cart"], ["checkout"]]);
  expect(repo.git("status", "--porcelain")).toBe("");
  await repo.orch("create-tasks", "--tag", "shop");
  expect(await readDependencyGraph(repo)).toEqual({ "SHOP-001": [], "SHOP-002": ["SHOP-001"] });
  expect((await repo.orch("create-tasks")).stdout).toContain("Nothing has changed");
  expect(repo.listPrompts()).toHaveLength(1);
});

test("after the PRD changes, a difference is proposed, and done tasks are never touched", async () => {
  const repo = createShopProject();
  repo.answer(plan([cart, checkout, createPlannedTask("wishes")]));
  await repo.orch("create-tasks");
  repo.commit({
    [`${CART}/.DONE`]: "",
    "ai-docs/PRD.md": `${PRD}Carts are saved. Checkout adds tax. No wish lists.\n`,
  });
  const saved = { ...cart, key: "TASK-001", title: "Save carts", criteria: ["A cart is saved"] };
  repo.answer(
    plan([saved, { ...checkout, key: "TASK-002", dependsOn: ["TASK-001"], criteria: ["Tax is added"] }], {
      remove: ["TASK-001", "TASK-003"],
    }),
  );

  const proposed = await repo.orch("create-tasks");
  expect(proposed).toMatchObject({ exitCode: 1, stdout: expect.stringContaining("+ criteria: Tax is added") });
  expect(repo.git("status", "--porcelain")).toBe("");

  repo.answer({});
  expect(await repo.json("create-tasks", "--yes")).toMatchObject({
    added: ["TASK-004"],
    changed: ["TASK-002"],
    removed: ["TASK-003"],
  });
  expect(repo.git("status", "--porcelain", CART)).toBe("");
  expect(repo.read(`${CHECKOUT}/PROMPT.md`)).toContain("- [ ] Tax is added");
  expect((await repo.json("plan", "all")).waves.flat().sort()).toEqual(["TASK-002", "TASK-004"]);
});

test("a task that was edited by hand or claimed is not rewritten", async () => {
  const repo = createShopProject();
  await repo.orch("create-tasks");
  repo.commit({ [`${CART}/PROMPT.md`]: `${repo.read(`${CART}/PROMPT.md`)}Mind the VAT.\n` });
  repo.git("branch", "task/TASK-002-checkout");
  repo.answer(plan(["TASK-001", "TASK-002"].map((key) => createPlannedTask(key))));
  expect((await repo.json("create-tasks", "--force", "--yes")).notes.join()).toMatch(/edited by hand.*claimed by/);
  expect(repo.git("status", "--porcelain", "taskplane-tasks")).toBe("");
});

test.each(["taskmaster", "harness"])("--source %s gets the tasks in its own format", async (source) => {
  const repo = createShopProject();
  await repo.orch("create-tasks", "--source", source);
  expect(await readDependencyGraph(repo)).toEqual({ 1: [], 2: ["1"] });
  expect(repo.has("taskplane-tasks")).toBe(false);
  expect((await repo.orch("create-tasks")).stdout).toContain("Nothing has changed");
});

test("a folder is compiled in order, and never overwrites a user's file", async () => {
  const repo = createShopProject({
    "plan/10-ui.md": "ten",
    "plan/2-api/a.md": "\uFEFFtwo\r\n",
    "plan/README.md": "first",
    "plan/logo.png": "x",
  });
  for (let run = 0; run < 2; run++) await repo.orch("compile-plan", "plan", "plan/all.md");
  expect(repo.read("plan/all.md").match(/^\w+$/gm)).toEqual(["first", "two", "ten"]);
  expect((await repo.orch("compile-plan", "plan", "ai-docs/PRD.md")).exitCode).toBe(2);
  expect(await repo.orch("compile-plan", "plan", "ai-docs/PRD.md/all.md")).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining("ai-docs/PRD.md/all.md cannot be written"),
  });
  await repo.orch("create-tasks", "plan", "--no-research");
  expect(repo.listPrompts()[0].match(/^\w+$/gm)).toEqual(["first", "two", "ten"]);
});

const PARTS = { "Split a task": { tasks: [createPlannedTask("pay"), createPlannedTask("mail")] } };

test("an expanded task keeps its text and waits for its parts", async () => {
  const repo = createShopProject();
  await repo.orch("create-tasks");
  repo.commit();
  repo.answer(PARTS);
  await repo.orch("expand", "TASK-002");
  expect((await repo.json("plan", "all")).waves).toEqual([["TASK-001"], ["TASK-003", "TASK-004"], ["TASK-002"]]);
  expect(repo.git("diff", "--numstat")).toMatch(/^\d+\t0\t/);
  repo.write({ [`${CART}/.DONE`]: "" });
  expect(await repo.orch("expand", "TASK-001")).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining("is done"),
  });
});

test("an expanded Task Master task gains subtasks, and the rest of the file stays", async () => {
  const file = ".taskmaster/tasks/tasks.json";
  const tasks = [{ id: 1, title: "Checkout", subtasks: [{ id: 1, title: "Form", status: "done" }] }];
  const repo = createPlannerRepository({ [file]: JSON.stringify({ master: { tasks } }, null, "\t") }, PARTS);
  await repo.orch("expand", "1");
  expect(JSON.parse(repo.read(file)).master.tasks[0].subtasks).toMatchObject([
    { id: 1 },
    { id: 2, title: "Build pay" },
    { id: 3 },
  ]);
  expect(repo.git("diff", "--numstat")).toMatch(/^\d+\t0\t/);
});

test("archived tasks still meet dependencies, and open ones are not archived", async () => {
  const repo = createShopProject({ "ai-docs/actual-todo/TASK-001-cart.md": "A brief." });
  await repo.orch("create-tasks");
  repo.write({ [`${CART}/.DONE`]: "" });
  expect((await repo.orch("archive", "TASK-002")).exitCode).toBe(2);
  await repo.orch("archive");
  expect(fs.readdirSync(join(repo.root, "taskplane-tasks/archive"))).toEqual(["TASK-001-build-cart"]);
  expect(repo.read("ai-docs/todos/TASK-001-cart.md")).toBe("A brief.");
  expect((await repo.json("plan", "all")).waves).toEqual([["TASK-002"]]);
});

test("a ticket that cannot be expanded is not sent to import, which takes no tracker", async () => {
  const { repo, tracker } = await createLoopProject("github", { tracker: "jira" });
  tracker.add({ title: "Greet" });
  expect(await repo.orch("expand", "ENG-1")).toMatchObject({
    exitCode: 2,
    stderr: "Tasks from jira cannot be split in place. Split the ticket in the tracker.",
  });
});

test("a tracker gets each task once, and a closed ticket counts as done on the next run", async () => {
  const { repo, tracker } = await createLoopProject("github", { tracker: "linear" });
  const answer = join(repo.dir, "answer.json");
  const roles = { planner: { agent: { command: ["cat", answer] } } };
  repo.commit({
    "ai-docs/PRD.md": PRD,
    "orch.config.json": JSON.stringify({ source: "linear", roles, ...getSandboxConfig() }),
  });
  fs.writeFileSync(answer, JSON.stringify(createPlan([cart, checkout], { requirements })));
  expect((await repo.orch("create-tasks")).stdout).toContain("Review them, then: orch run all");
  expect(await readDependencyGraph(repo)).toEqual({ "ENG-1": [], "ENG-2": ["ENG-1"] });

  tracker.tickets[0].done = true;
  const coupons = createPlannedTask("coupons", { dependsOn: ["ENG-1"] });
  fs.writeFileSync(answer, JSON.stringify(createPlan([{ ...cart, key: "ENG-1" }, coupons], { requirements })));
  expect(await repo.json("create-tasks", "--force", "--yes")).toMatchObject({ added: ["ENG-3"], gaps: [] });
  expect(tracker.tickets).toHaveLength(3);
});
