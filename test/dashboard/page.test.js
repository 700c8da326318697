// The page in Chromium, on recorded batches. test/e2e/dashboard.test.js has it watch and steer real ones.
import { appendFileSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import {
  clickButton,
  getRegion,
  openTab,
  openTask,
  startDashboard,
  useBrowser,
  waitForText,
} from "../support/dashboard.js";
import { createScratchRepository, PACKAGE_ROOT, waitUntil } from "../support/environment.js";
import {
  createEndedEvent,
  createLandedEvent,
  createStartEvents,
  createStoppedEvent,
  createTaskSummary,
  MINUTE_MS,
  recordBatch,
  toJsonLines,
} from "../support/journal.js";

const open = useBrowser();
const createTextLine = (text) => ({ at: 0, role: "worker", type: "text", text });
const TASKS = [createTaskSummary("A-1"), createTaskSummary("A-2", { dependsOn: ["A-1"] }), createTaskSummary("A-3")];
const JOURNAL_ENTRIES = [
  createStartEvents("A-1", 0),
  createStartEvents("A-3", 0, 2),
  { type: "task.spent", id: "A-1", at: 1, role: "worker", spend: { input: 9000, cached: 0, output: 3000, cost: 0.42 } },
  createLandedEvent("A-1", MINUTE_MS),
  createStartEvents("A-2", MINUTE_MS),
  createStoppedEvent("A-3", MINUTE_MS, "blocked", "Which API?"),
  createStoppedEvent("A-2", 3 * MINUTE_MS, "failed", "npm test fails", "verify"),
  createEndedEvent(3 * MINUTE_MS),
];

async function createRecordedBatch({ tasks = TASKS, entries = JOURNAL_ENTRIES, files, logs = {}, browser } = {}) {
  const repo = createScratchRepository(files);
  const directory = recordBatch(repo, tasks, entries);
  for (const [name, text] of Object.entries(logs)) repo.write({ [`${directory}/logs/${name}`]: text });
  const site = await startDashboard(repo);
  const append = (file, values) => appendFileSync(join(repo.root, directory, file), toJsonLines(values));
  return { repo, site, append, page: await open(site.link, browser) };
}

test("the overview lists the tasks that need user action, and the charts mark the critical path", async () => {
  const { page, site } = await createRecordedBatch();
  await waitForText(page, "2 tasks need you");
  expect(page.url()).toBe(`${site.url}/`);
  expect(await getRegion(page, "Summary").innerText()).toMatch(/1 of 3 landed.*Time taken\s3m.*\$0\.42\s12K tokens/s);
  expect(await getRegion(page, "Needs you").getByRole("listitem").allInnerTexts()).toEqual([
    expect.stringMatching(/^A-2.*npm test fails\s+Retry\sAccept\sSkip$/s),
    expect.stringMatching(/^A-3.*Which API\?\s+Answer\sRetry\sSkip$/s),
  ]);
  expect(await page.locator(".bar.on-path").allTextContents()).toEqual(["A-1", "A-2"]);
  const panel = await openTask(page, "A-1");
  expect(await panel.getByRole("row").last().innerText()).toBe("Worker\t9K\t0\t3K\t$0.42");
  await clickButton(panel, "Close");
  await page.getByRole("link", { name: "Graph" }).click();
  await waitForText(page, "Wave 2");
  expect(await page.locator(".node.failed .id").allTextContents()).toEqual(["A-2"]);
});

test("markup from a task, an agent or a log stays text, in the page and in the report", async () => {
  const markup = '<img src=x onerror="throw 1"><script>throw 2</script>';
  const markdown = `${markup}\n\n[run](javascript:throw) ![pic](http://images.invalid/p.png) [ref][1]\n\n[1]: data:text/html,x`;
  const review = { type: "code", step: "final", verdict: "REVISE", file: "r.md", text: markdown };
  const { page, repo } = await createRecordedBatch({
    tasks: [createTaskSummary("A-1", { title: markup })],
    entries: [
      { type: "task.reviewed", id: "A-1", at: 0, review },
      createStoppedEvent("A-1", 1, "failed", markup),
      createEndedEvent(1),
    ],
    files: { "tasks/A-1/PROMPT.md": markdown },
    logs: { "A-1.jsonl": toJsonLines([createTextLine(markdown)]), "A-1.verify.log": `\u001b[31m${markup}` },
  });
  const panel = await openTask(page, "A-1");
  for (const tab of ["Prompt", "Verify", "Transcript", "Reviews"]) {
    await openTab(panel, tab);
    await panel.locator("[aria-current=true]", { hasText: tab }).waitFor();
    await waitForText(panel.locator(".scroller"), markup);
    expect(await panel.locator("img, script, .scroller a:not([href^=http])").count()).toBe(0);
  }
  await repo.orch("report", "--out", "report.html");
  const report = await open(`file://${repo.root}/report.html`);
  await waitForText(getRegion(report, "Needs you"), "orch retry A-1");
  await waitForText(report.locator("#task-A-1 .prose"), markup);
  expect(await report.locator("img, script, link, button, .prose a:not([href^=http])").count()).toBe(0);
});

test("after the server restarts, the open page reconnects and has missed no event", async () => {
  const { page, site, repo, append } = await createRecordedBatch({
    logs: { "A-2.jsonl": toJsonLines([createTextLine("before")]) },
  });
  const panel = await openTask(page, "A-2", "Transcript");
  await waitForText(panel, "before");
  await site.stop();
  await waitForText(page, "Reconnecting");
  append("logs/A-2.jsonl", [createTextLine("while away")]);
  append("journal.jsonl", [createLandedEvent("A-2", 4 * MINUTE_MS)]);
  await startDashboard(repo, site.port);
  await waitForText(page, "1 task needs you");
  append("logs/A-2.jsonl", [createTextLine("after")]);
  await waitForText(panel, /^after$/);
  expect(await panel.locator(".prose").allInnerTexts()).toEqual(["before", "while away", "after"]);
});

test("a long transcript is paged both ways without a gap, with tool calls collapsed", async () => {
  const lines = Array.from({ length: 3000 }, (_, n) => [
    { at: 0, role: "worker", type: "tool", id: "same", name: "bash", input: `step ${n}` },
    { at: 0, role: "worker", type: "result", id: "same", output: `output ${n} ${"x".repeat(400)}`, failed: false },
  ]);
  const { page } = await createRecordedBatch({ logs: { "A-1.jsonl": toJsonLines(lines.flat()) } });
  const panel = await openTask(page, "A-1", "Transcript");
  const steps = async () =>
    (await panel.getByText(/^step \d+$/).allTextContents()).map((text) => Number(text.slice(5)));
  const scrollUntil = (top, arrived) =>
    waitUntil(async () => {
      await panel.locator(".scroller").evaluate((box, to) => box.scrollTo(0, to), top);
      const shown = await steps();
      expect(shown).toEqual(shown.map((_step, index) => shown[0] + index));
      expect(shown.length).toBeLessThan(500);
      return arrived(shown);
    });
  await waitForText(panel, "step 2999");
  expect(await panel.getByText("output 2999").count()).toBe(0);
  await panel.getByText("step 2999").click();
  await waitForText(panel, "output 2999");
  await panel.getByText("step 2999").first().click();
  await scrollUntil(0, (shown) => shown[0] < 2300);
  await clickButton(panel, "Start");
  await waitForText(panel, /^step 0$/);
  await scrollUntil(1e6, (shown) => shown.at(-1) > 700);
  await clickButton(panel, "Latest");
  await waitForText(panel, "step 2999");
});

test("the page switches to a new batch, and an earlier batch is read-only", async () => {
  const { page, repo } = await createRecordedBatch();
  await waitForText(page, "2 tasks need you");
  recordBatch(repo, [createTaskSummary("B-1")], [createStartEvents("B-1", 0)], { id: "20270101T000000" });
  await waitForText(page, "The batch was interrupted");
  await page.getByRole("link", { name: "Batches" }).click();
  await getRegion(page, "Batches").getByRole("link", { name: "1 of 3" }).click();
  await waitForText(page, "This is an earlier batch.");
  await waitForText(getRegion(page, "Needs you"), "npm test fails");
  expect(await page.getByRole("main").getByRole("button").count()).toBe(0);
});

test("the keyboard reaches a task, its tabs, the filter and the theme", async () => {
  const { page } = await createRecordedBatch({
    files: { "tasks/A-3/PROMPT.md": "\uFEFF# Title\r\n\r\nBuild the **third**.\r\n" },
  });
  const type = async (...keys) => {
    for (const key of keys) await page.keyboard.press(key);
  };
  await waitForText(page, "2 tasks need you");
  await type("j", "j", "Enter");
  const panel = page.getByRole("dialog", { name: "A-3" });
  await panel.waitFor();
  await type("]");
  await waitForText(panel, "Build the third.");
  expect(await panel.locator(".prose h1").innerText()).toBe("Title");
  await type("Escape");
  await panel.waitFor({ state: "detached" });
  expect(await page.locator(":focus").innerText()).toContain("A-3");

  const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  const light = await background();
  await type("t", "/", ..."fail");
  expect(await background()).not.toBe(light);
  expect(await getRegion(page, "Tasks").locator(".id").allInnerTexts()).toEqual(["A-2"]);
});

test("on a phone nothing is wider than the screen, and a thousand tasks are rendered as they scroll into view", async () => {
  const many = Array.from({ length: 997 }, (_, n) => createTaskSummary(`LONG-AREA-${n}`, { title: "word".repeat(60) }));
  const { page } = await createRecordedBatch({
    tasks: [...TASKS, ...many],
    browser: { viewport: { width: 360, height: 740 } },
  });
  await waitForText(page, "of 1000 landed");
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(360);
  expect(await getRegion(page, "Tasks").getByRole("link").count()).toBeLessThan(100);
  await page.keyboard.press("End");
  await waitForText(page, "LONG-AREA-996");
});

test("the page's script is under 250 kB compressed", () => {
  const directory = join(PACKAGE_ROOT, "dist/page");
  const scripts = readdirSync(directory).filter((name) => name.endsWith(".js"));
  const bytes = scripts.reduce((sum, name) => sum + gzipSync(readFileSync(join(directory, name))).length, 0);
  expect(bytes).toBeGreaterThan(0);
  expect(bytes).toBeLessThan(250_000);
});
