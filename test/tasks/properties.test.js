import * as fc from "fast-check";
import { expect, test } from "vitest";
import { splitDefinition } from "../../src/tasks/definition.ts";
import { parsePrompt } from "../../src/tasks/prompt.ts";
import { createTask, renderPrompt } from "../../src/tasks/render.ts";
import { completeStatus, completeStep, ensureStatus, readStatus } from "../../src/tasks/status.ts";

const OPTIONS = { seed: 7, numRuns: Number(process.env.PROPERTY_RUNS ?? 100) };
const FRAGMENTS = [
  ...[
    "\n",
    "\n",
    "\n\n",
    "\r\n",
    "\r",
    " ",
    "    ",
    "\t",
    "\u00a0",
    "\u2028",
    "words",
    "Z-9",
    "`",
    "**",
    "|",
    "#",
    ": ",
  ],
  ...["# Task: Z-1 — ", "## Dependencies", "### Step 7: ", "## Amendments", "## File Scope", "#### Segment: web"],
  ...["- ", "1. ", "- [ ] ", "- [x] ", "> ", "---", "===", "```", "```sh", "~~~", "<!--", "-->", "<div>"],
  ...["**Agent:** shell", "Agent: shell", "**Changes:** none", "**Depends on:** Z-2", "Status: BLOCKED", "Model: big"],
];
const markdown = fc
  .array(fc.constantFrom(...FRAGMENTS), { maxLength: 25, size: "max" })
  .map((fragments) => fragments.join(""));

test("no text given to a rendered prompt sets a field, step, dependency or agent", async () => {
  const ids = fc.constantFrom("WEB-001", "probe", "0.1.3", "7", "step-1-setup");
  const property = fc.property(
    ids,
    ids,
    fc.array(markdown, { minLength: 7, maxLength: 7 }),
    (id, dependencyId, texts) => {
      const [title, mission, heading, body, name, item, criterion] = texts;
      const steps = [{ number: "1", name, items: [`Do ${item}`], scripts: [] }];
      const dependencies = [{ id: dependencyId, soft: false }];
      const task = createTask({
        id,
        title,
        size: "L",
        reviewLevel: 3,
        steps,
        dependencies,
        criteria: [`Is ${criterion}`],
      });
      const prompt = renderPrompt(task, { mission, sections: { [heading]: body } });
      const read = parsePrompt(prompt, task);
      expect(read.problems).toEqual([]);
      expect(read.task).toEqual({
        ...task,
        title: expect.any(String),
        dependencies: [{ id: dependencyId, soft: false, line: expect.any(Number) }],
        steps: [{ number: "1", name: expect.any(String), items: [expect.any(String)], scripts: [] }],
        criteria: [expect.any(String)],
      });
      expect(splitDefinition(prompt).amendments).toBe("---\n\n## Amendments (Added During Execution)\n");
    },
  );
  await fc.assert(property, OPTIONS);
});

test("any text gives a task with work in it or an error, and its STATUS.md can be fully checked", async () => {
  const property = fc.property(markdown, (text) => {
    const { task, problems } = parsePrompt(text, { file: "A-1/PROMPT.md", dir: "A-1" });
    expect(task.steps.length > 0 || problems.some(({ severity }) => severity === "error")).toBe(true);
    const status = ensureStatus(task, undefined);
    const { steps, uncheckedItems } = readStatus(status);
    expect(uncheckedItems.length).toBeGreaterThanOrEqual(Math.max(task.steps.length, 1));
    expect(ensureStatus(task, status)).toBe(status);
    expect(readStatus(steps.reduce((text, { number }) => completeStep(text, number), status)).uncheckedItems).toEqual(
      [],
    );
  });
  await fc.assert(property, OPTIONS);
});

test("splitting loses nothing, and completing a STATUS.md never checks or hides a checkbox", async () => {
  const property = fc.property(markdown, (text) => {
    const { definition, amendments } = splitDefinition(text);
    expect(definition + amendments).toBe(text);
    const status = `# A\n\n**Status:** new\n\n### Step 1: Do\n\n${text}`;
    expect(readStatus(completeStatus(status, "2026-11-02")).uncheckedItems).toHaveLength(
      readStatus(status).uncheckedItems.length,
    );
  });
  await fc.assert(property, OPTIONS);
});
