import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { parseAnswer } from "../../src/authoring/answer.js";
import { computeCoverage, isGap } from "../../src/authoring/prd/coverage.js";
import { createProposal } from "../../src/authoring/prd/create-proposal.js";
import { findPlaceholders } from "../../src/authoring/prd/placeholders.js";
import { repairTasks } from "../../src/authoring/prd/repair.js";
import { planSchema } from "../../src/authoring/prd/schema.js";
import {
  createMockPlanner,
  createPlan,
  createPlannedTask,
  createRequirement,
  getPromptHeading,
} from "../support/planner.js";

const createRequest = (overrides = {}) => ({
  document: "A shop.",
  backlog: [],
  research: false,
  isCode: (path) => path === "src/login.js",
  say() {},
  ...overrides,
});
const getDependencies = (tasks) => Object.fromEntries(tasks.map(({ key, dependsOn }) => [key, dependsOn]));
const json = JSON.stringify(
  createPlan([createPlannedTask("a", { description: "Use:\n```js\n{ a: 1 }\n```" })]),
  null,
  2,
);

describe("reading an answer", () => {
  test.each([
    ["bare", json],
    ["in prose", `Here is the plan for {shop}:\n${json}\nGood luck.`],
    ["in a fence, before prose with braces", `Plan:\n\`\`\`json\n${json}\n\`\`\`\nMind the {braces}.`],
    ["with a comment and a trailing comma", json.replace(/\n}$/, ", // done\n}")],
  ])("finds JSON that is %s", (_name, answer) => {
    expect(parseAnswer(answer, planSchema).value.tasks).toMatchObject([{ key: "a" }]);
  });

  test("rejects a truncated answer", () => {
    const whole = JSON.stringify(createPlan([createPlannedTask("a"), createPlannedTask("b")]));
    for (let length = 0; length < whole.length; length++) {
      expect(parseAnswer(whole.slice(0, length), planSchema)).toHaveProperty("error");
    }
  });

  test("sends the planner its error, and fails after three attempts", async () => {
    const ask = createMockPlanner(
      "{ nope",
      createPlan([createPlannedTask("a", { complexity: 40 })]),
      createPlan([createPlannedTask("a"), createPlannedTask("A")]),
    );
    await expect(createProposal(ask, createRequest())).rejects.toThrow(/3 tries[\s\S]*"A" is used twice/);
    expect(ask.prompts[2]).toMatch(/<fault>[\s\S]*tasks\[0\]\.complexity/);
  });
});

describe("repair", () => {
  test("breaks a cycle at the edge that points ahead, and drops what does not exist", () => {
    const tasks = [
      createPlannedTask("a", { dependsOn: ["c"] }),
      createPlannedTask("b", { dependsOn: ["A", "ghost", "t-1"] }),
      createPlannedTask("c", { dependsOn: ["b", "c"] }),
    ];
    const repaired = repairTasks(tasks, [{ id: "T-1", dependsOn: [] }]);
    expect(getDependencies(repaired.tasks)).toEqual({ a: [], b: ["a", "T-1"], c: ["b"] });
    expect(repaired.notes).toHaveLength(3);
  });

  test("sees a cycle that runs through a task of the backlog", () => {
    const known = [
      { id: "T-1", dependsOn: [] },
      { id: "T-2", dependsOn: ["T-1"] },
    ];
    expect(getDependencies(repairTasks([createPlannedTask("T-1", { dependsOn: ["T-2"] })], known).tasks)).toEqual({
      "T-1": [],
    });
  });

  test("keeps only paths inside the project", () => {
    const fileScope = [
      "./src/a.js",
      "src\\b.js",
      "../x",
      "src/../../x",
      "/etc/x",
      "C:\\x",
      "~/x",
      ".git/config",
      ".github/**",
    ];
    expect(repairTasks([createPlannedTask("a", { fileScope })], []).tasks[0].fileScope).toEqual([
      "src/a.js",
      "src/b.js",
      ".github/**",
    ]);
  });

  test("sorts any graph topologically, and leaves a valid one unchanged", async () => {
    const graphs = fc.array(fc.array(fc.nat(9).map(String)), { maxLength: 8 });
    await fc.assert(
      fc.property(graphs, (graph) => {
        const { tasks } = repairTasks(
          graph.map((dependsOn, key) => createPlannedTask(String(key), { dependsOn })),
          [],
        );
        expect(tasks).toHaveLength(graph.length);
        for (const [index, task] of tasks.entries()) {
          expect(tasks.slice(0, index).map(({ key }) => key)).toEqual(expect.arrayContaining(task.dependsOn));
        }
        const again = repairTasks(tasks.toReversed(), []);
        expect([getDependencies(again.tasks), again.notes]).toEqual([getDependencies(tasks), []]);
      }),
      { seed: 5 },
    );
  });
});

describe("a first plan", () => {
  test("gives a built feature no task, accepts only files that exist, and names gaps", async () => {
    const requirements = [
      createRequirement("FR-1", "src/login.js:12"),
      createRequirement("FR-2"),
      createRequirement("FR-3", "src/imagined.js"),
    ];
    const tasks = [
      createPlannedTask("login", { covers: ["FR-1"] }),
      createPlannedTask("cart", { covers: ["fr-2"], dependsOn: ["login"] }),
    ];
    const document = "- **FR-2:** A cart\n| NFR-4 | Pages load in a second |\nFR is a country code.";
    const proposal = await createProposal(
      createMockPlanner(createPlan(tasks, { requirements })),
      createRequest({ document }),
    );
    expect(getDependencies(proposal.add)).toEqual({ cart: [] });
    expect(computeCoverage(proposal.requirements, proposal.add).filter(isGap)).toMatchObject([
      { id: "FR-3" },
      { id: "NFR-4", text: "Pages load in a second" },
    ]);
  });

  test("counts a task that is in the backlog already as cover", async () => {
    const requirements = ["old-7", "OLD-99"].map((plannedIn, index) => ({
      ...createRequirement(`R${index}`),
      plannedIn,
    }));
    const backlog = [{ id: "OLD-7", title: "Cart", done: false, dependsOn: [] }];
    const proposal = await createProposal(
      createMockPlanner(createPlan([], { requirements })),
      createRequest({ backlog }),
    );
    expect(computeCoverage(proposal.requirements, []).map(({ tasks }) => tasks)).toEqual([["OLD-7"], []]);
  });

  test("researches several topics concurrently, and passes the findings to the planner", async () => {
    const waiting = [];
    const ask = (prompt) => {
      if (getPromptHeading(prompt) !== "Research the code")
        return JSON.stringify(createPlan([createPlannedTask(prompt.includes("finding 2") ? "informed" : "blind")]));
      return new Promise((resolve) => {
        if (waiting.push(resolve) === 3) for (const [index, answer] of waiting.entries()) answer(`finding ${index}`);
      });
    };
    expect((await createProposal(ask, createRequest({ research: true }))).add).toMatchObject([{ key: "informed" }]);
  });

  test("replaces a complex task with its parts", async () => {
    const tasks = [
      createPlannedTask("base"),
      createPlannedTask("big", { complexity: 9, dependsOn: ["base"], covers: ["R1"] }),
      createPlannedTask("end", { dependsOn: ["big"] }),
    ];
    const parts = {
      tasks: [createPlannedTask("x"), createPlannedTask("y"), createPlannedTask("z", { dependsOn: ["y"] })],
    };
    const { add } = await createProposal(createMockPlanner(createPlan(tasks), parts), createRequest());
    expect(getDependencies(add)).toEqual({
      base: [],
      "big/x": ["base"],
      "big/y": ["base"],
      "big/z": ["big/y"],
      end: ["big/x", "big/z"],
    });
    expect(add[1].covers).toEqual(["R1"]);
  });

  test("keeps to the number of tasks that was asked for", async () => {
    const ask = createMockPlanner(
      createPlan([createPlannedTask("a"), createPlannedTask("b")]),
      createPlan([createPlannedTask("all", { complexity: 10 })]),
    );
    expect((await createProposal(ask, createRequest({ numTasks: 1 }))).add).toMatchObject([{ key: "all" }]);
  });

  const chain = createPlan(
    ["a", "b", "c", "d"].map((key, index, keys) =>
      createPlannedTask(key, { dependsOn: keys.slice(0, index).slice(-1) }),
    ),
  );

  test("relaxes a dependency chain into parallel tasks", async () => {
    const { add } = await createProposal(
      createMockPlanner(chain, { dependsOn: { c: ["a"], d: ["a"] } }),
      createRequest(),
    );
    expect(getDependencies(add)).toEqual({ a: [], b: ["a"], c: ["a"], d: ["a"] });
  });

  test.each(["no idea", { dependsOn: { c: ["ghost"], d: [] } }])(
    "keeps the chain when the second answer is %j",
    async (answer) => {
      expect(getDependencies((await createProposal(createMockPlanner(chain, answer), createRequest())).add)).toEqual(
        getDependencies(chain.tasks),
      );
    },
  );
});

describe("a later plan", () => {
  const earlier = [
    { task: createPlannedTask("T-1"), done: true, frozen: "is done" },
    { task: createPlannedTask("T-2"), done: false },
    { task: createPlannedTask("T-3", { dependsOn: ["T-2"] }), done: false },
    { task: createPlannedTask("T-4"), done: false, frozen: "was edited by hand" },
  ];
  const backlog = earlier.map(({ task, done }) => ({
    id: task.key,
    title: task.title,
    dependsOn: task.dependsOn,
    done,
  }));
  const replan = (tasks, remove) =>
    createProposal(
      createMockPlanner(createPlan(tasks, { remove })),
      createRequest({ backlog, earlier: { requirements: [], tasks: earlier } }),
    );

  test("changes nothing that the planner repeats or leaves out", async () => {
    expect(
      await replan([createPlannedTask("T-1", { title: "Reworded" }), createPlannedTask("t-2", earlier[1].task)]),
    ).toMatchObject({
      add: [],
      change: [],
      remove: [],
    });
  });

  test("knows an earlier task by its title when the planner gives it a new key", async () => {
    const again = ["T-1", "T-2"].map((id) => createPlannedTask(id, { key: `new ${id}` }));
    const sequel = createPlannedTask("more", { title: "Build T-4", dependsOn: ["T-4", "new T-2"] });
    expect(await replan([...again, sequel])).toMatchObject({
      add: [{ key: "more", dependsOn: ["T-4", "T-2"] }],
      change: [],
    });
  });

  test("turns a new criterion for a done task into a follow-up", async () => {
    const proposal = await replan(
      [createPlannedTask("T-1", { criteria: ["T-1.txt exists", "It is signed"] })],
      ["T-1"],
    );
    expect(proposal).toMatchObject({
      add: [{ criteria: ["It is signed"], dependsOn: ["T-1"] }],
      change: [],
      remove: [],
    });
  });

  test("leaves an edited task alone, and says what it should now meet", async () => {
    const proposal = await replan([createPlannedTask("T-4", { criteria: ["It is blue"] })], ["T-4"]);
    expect(proposal).toMatchObject({ change: [], remove: [] });
    expect(proposal.notes[0]).toMatch(/T-4 was edited by hand.*It is blue/);
  });

  test("removes a task only when nothing that stays needs it", async () => {
    expect((await replan([], ["T-2"])).remove).toEqual([]);
    expect((await replan([], ["T-2", "T-3"])).remove).toHaveLength(2);
    expect((await replan([createPlannedTask("T-3")], ["T-2"])).remove).toMatchObject([{ key: "T-2" }]);
  });
});

test.each(["\n", "\r\n"])("placeholders are named by line, and braces in code are not placeholders (%j)", (ending) => {
  const lines = [
    "# {{App name}}",
    "Fill each `{{placeholder}}`.",
    "```jsx",
    "<a style={{ top: 0 }} />",
    "```",
    "<!-- {{x}} -->",
    "It's for {{who",
    "and why}}.",
  ];
  expect(findPlaceholders("PRD.md", lines.join(ending))).toMatchObject([
    { line: 1, message: "{{App name}} is not filled in." },
    { line: 7, message: "{{who and why}} is not filled in." },
  ]);
});
