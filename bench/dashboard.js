// The dashboard in Chromium: checkbox update latency, and performance with 1,000 tasks and a 50 MB transcript.
// Run it after `npm run build`, with `chromium` on PATH. Idle CPU is read from /proc, so that figure needs Linux.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { text as readText } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { gzipSync } from "node:zlib";
import { chromium } from "playwright-core";

const [TASKS, TRANSCRIPT_BYTES, CHECKBOX_COUNT, LOADS, FRAMES, IDLE_SECONDS] = [1000, 50e6, 30, 7, 240, 10];
const PACKAGE = fileURLToPath(new URL("..", import.meta.url));
const scratch = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), "orch-bench-")));
const env = { PATH: process.env.PATH, HOME: scratch, GIT_CONFIG_NOSYSTEM: "1" };
const children = [];

const getPercentile = (values, fraction) => values.toSorted((a, b) => a - b)[Math.ceil(values.length * fraction) - 1];
const formatPercentiles = (values) =>
  `${getPercentile(values, 0.5).toFixed(0)} ms median, ${getPercentile(values, 0.95).toFixed(0)} ms p95`;
const formatJsonLines = (values) => values.map((value) => `${JSON.stringify(value)}\n`).join("");

function writeFiles(root, files) {
  for (const [path, text] of Object.entries(files)) {
    fs.mkdirSync(dirname(join(root, path)), { recursive: true });
    fs.writeFileSync(join(root, path), text);
  }
}

function createRepository(name, files) {
  const cwd = join(scratch, name);
  writeFiles(cwd, files);
  const setUp = "git init -qb main && git config user.name Bench && git config user.email bench@example.invalid";
  execFileSync("sh", ["-c", `${setUp} && git add -A && git commit -qm Start`], { cwd, env });
  return cwd;
}

function spawnOrch(cwd, ...args) {
  children.push(spawn(process.execPath, [join(PACKAGE, "bin/orch.js"), ...args], { cwd, env }));
  return children.at(-1);
}

async function startDashboard(cwd) {
  const server = spawnOrch(cwd, "dashboard", "--port", "0", "--no-open");
  const [output] = await once(server.stdout, "data");
  return { pid: server.pid, link: String(output).match(/http:\S+/)[0] };
}

/** A real batch, whose worker records the time and checks a checkbox. The page records the frame that shows it. */
async function measureCheckboxLatency(browser) {
  const worker = `const fs = require("fs"), dir = process.env.ORCH_TASK_DIR, times = [];
    const timer = setInterval(() => {
      if (!fs.existsSync(${JSON.stringify(join(scratch, "go"))})) return;
      const status = fs.readFileSync(dir + "/STATUS.md", "utf8");
      times.push(Date.now());
      fs.writeFileSync(dir + "/STATUS.md", status.replace("- [ ]", "- [x]"));
      if (status.includes("- [ ]")) return;
      clearInterval(timer);
      fs.writeFileSync("times.json", JSON.stringify(times));
      fs.writeFileSync(dir + "/.DONE", "");
    }, 300);`;
  const checkboxes = Array.from({ length: CHECKBOX_COUNT }, (_checkbox, n) => `- [ ] Box ${n}\n`).join("");
  const root = createRepository("live", {
    "orch.config.json": JSON.stringify({ agent: { command: [process.execPath, "-e", worker] }, verify: false }),
    "taskplane-tasks/T-1-tick/PROMPT.md": `# Task: T-1 - Tick\n\n## Review Level: 0\n\n### Step 1: Tick\n\n${checkboxes}`,
  });
  const page = await browser.newPage();
  await page.goto(`${(await startDashboard(root)).link}#task=T-1`);
  const output = readText(spawnOrch(root, "run", "all", "--json").stdout);
  await page.locator(".panel input[type=checkbox]").first().waitFor();
  await page.evaluate(() => {
    window.shown = [];
    new MutationObserver(() => {
      const checked = document.querySelectorAll(".panel input:checked").length;
      requestAnimationFrame(() => setTimeout(() => window.shown.length < checked && window.shown.push(Date.now())));
    }).observe(document.body, { subtree: true, childList: true, characterData: true, attributes: true });
    // A checkbox's state is a property, which no observer sees.
    const { get, set } = Object.getOwnPropertyDescriptor(HTMLInputElement.prototype, "checked");
    Object.defineProperty(HTMLInputElement.prototype, "checked", {
      get,
      set(value) {
        set.call(this, value);
        this.dataset.checked = value;
      },
    });
  });
  writeFiles(scratch, { go: "" });
  const { branch } = JSON.parse(await output);
  const shown = await page.evaluate(() => window.shown);
  await page.close();
  if (shown.length !== CHECKBOX_COUNT)
    throw new Error(`The page showed ${shown.length} of ${CHECKBOX_COUNT} checkboxes.`);
  // The sandboxed worker cannot write to `scratch`, so its timestamps land on the orch branch.
  execFileSync("git", ["merge", "-q", "--ff-only", branch], { cwd: root, env });
  const checked = JSON.parse(fs.readFileSync(join(root, "times.json"), "utf8"));
  return formatPercentiles(shown.map((at, n) => at - checked[n]));
}

/** A generated journal of a finished batch, with about 25 entries a task. */
function createLargeBatch() {
  const root = createRepository("large", { "README.md": "" });
  const tasks = Array.from({ length: TASKS }, (_task, n) => {
    const dependsOn = n < 50 ? [] : [`T-${n - 50}`, `T-${(n * 7919) % (n - 49)}`];
    return { id: `T-${n}`, title: `Task number ${n}`, dir: `t/${n}`, size: "M", dependsOn, after: [], estimate: 6e5 };
  });
  const taskEvents = tasks.flatMap(({ id }, n) => {
    const steps = (checked) => [{ name: "Build", ticked: checked, boxes: 9 }];
    const events = [
      { type: "task.started", lane: (n % 8) + 1 },
      { type: "task.phase", phase: "work" },
      ...Array.from({ length: 10 }, (_checkbox, checked) => [
        { type: "task.progress", steps: steps(checked) },
        { type: "task.spent", role: "worker", spend: { input: 900, cached: 9000, output: 300, cost: 0.01 } },
      ]).flat(),
      ...["review", "verify"].map((phase) => ({ type: "task.phase", phase })),
      { type: "task.landed", commit: "1".repeat(40), verify: "passed" },
    ];
    return events.map((event, step) => ({ ...event, id, at: Math.floor(n / 8) * 6e5 + step * 24e3 }));
  });
  const metadata = {
    version: 1,
    id: "1",
    branch: "orch/1",
    workingBranch: "main",
    base: "HEAD",
    lanes: 8,
    verify: "true",
  };
  const start = [
    { type: "batch.started", at: 0, checkout: root, ...metadata },
    { type: "tasks.added", at: 0, tasks },
  ];
  const turn = formatJsonLines([
    { at: 0, role: "worker", type: "text", text: "The test fails in `parse`, so I will **read** it first." },
    { at: 0, role: "worker", type: "tool", id: "1", name: "bash", input: "npm test" },
    { at: 0, role: "worker", type: "result", id: "1", output: "a line of output\n".repeat(60), failed: false },
  ]);
  writeFiles(join(root, ".git/orch/batches/1"), {
    "journal.jsonl": formatJsonLines([
      ...start,
      ...taskEvents,
      { type: "batch.ended", at: taskEvents.at(-1).at, state: "finished" },
    ]),
    "logs/T-0.jsonl": turn.repeat(TRANSCRIPT_BYTES / turn.length),
  });
  return root;
}

/** From navigation to the first frame that shows the batch. The top bar alone is painted sooner. */
async function measureFirstPaint(page, link) {
  await page.addInitScript(() => {
    window.painted = new Promise((resolve) => {
      const observer = new MutationObserver(() => {
        if (!document.querySelector(".bar")) return;
        observer.disconnect();
        requestAnimationFrame(() => setTimeout(() => resolve(performance.now())));
      });
      observer.observe(document, { subtree: true, childList: true });
    });
  });
  const times = [];
  for (let loadIndex = 0; loadIndex < LOADS; loadIndex++) {
    await page.goto("about:blank");
    await page.goto(link);
    times.push(await page.evaluate(() => window.painted));
    await sleep(500);
  }
  return formatPercentiles(times);
}

/** The time between frames while `selector` scrolls by `pixels` a frame. 17 ms is 60 frames a second. */
async function measureScrolling(page, selector, pixels) {
  const gaps = await page.locator(selector).evaluate(
    async (element, [step, frames]) => {
      const times = [];
      while (times.length <= frames) {
        times.push(await new Promise(requestAnimationFrame));
        element.scrollBy(0, step);
      }
      return times.slice(1).map((time, index) => time - times[index]);
    },
    [pixels, FRAMES],
  );
  return `${formatPercentiles(gaps)} a frame`;
}

async function measureNavigation(page, route, selector) {
  const start = performance.now();
  await page.evaluate((hash) => location.assign(hash), route);
  await page.locator(selector).first().waitFor({ state: "attached" });
  return `${(performance.now() - start).toFixed(0)} ms`;
}

async function measureIdleCpu(page, pid) {
  const devtools = await page.context().newCDPSession(page);
  await devtools.send("Performance.enable", { timeDomain: "threadTicks" });
  const readCpuTimes = async () => {
    const { metrics } = await devtools.send("Performance.getMetrics");
    const stat = fs.existsSync("/proc") ? fs.readFileSync(`/proc/${pid}/schedstat`, "utf8") : "";
    return [Number.parseInt(stat, 10) / 1e6, metrics.find(({ name }) => name === "TaskDuration").value * 1000];
  };
  // Both collect their garbage in the first quiet seconds.
  await sleep(28_000);
  const before = await readCpuTimes();
  await sleep(IDLE_SECONDS * 1000);
  const [server, tab] = (await readCpuTimes()).map((after, index) => (after - before[index]).toFixed(0));
  return `server ${server} ms, page ${tab} ms`;
}

function measureScriptSize() {
  const directory = join(PACKAGE, "dist/page");
  const scripts = fs.readdirSync(directory).filter((name) => name.endsWith(".js"));
  const bytes = scripts.reduce((sum, name) => sum + gzipSync(fs.readFileSync(join(directory, name))).length, 0);
  return `${(bytes / 1000).toFixed(0)} kB`;
}

const printRow = (label, result, target = "") =>
  console.log(`${label.padEnd(42)}${result.padEnd(40)}${target}`.trimEnd());
const browser = await chromium.launch({ executablePath: String(execFileSync("which", ["chromium"])).trim() });
try {
  printRow("Dashboard", "Result", "Target");
  printRow("Script, gzipped", measureScriptSize(), "under 250 kB");
  const { link, pid } = await startDashboard(createLargeBatch());
  const page = await browser.newPage();
  printRow(`First paint, ${TASKS} tasks`, await measureFirstPaint(page, link), "under 500 ms");
  printRow(`Scrolling ${TASKS} tasks`, await measureScrolling(page, "html", 160), "smooth");
  printRow(
    `Opening a ${TRANSCRIPT_BYTES / 1e6} MB transcript`,
    await measureNavigation(page, "#task=T-0&tab=transcript", ".tool"),
  );
  printRow("Scrolling back through it", await measureScrolling(page, ".log", -160), "smooth");
  printRow(`Opening the graph of ${TASKS} tasks`, await measureNavigation(page, "#view=graph", ".node"));
  await measureNavigation(page, "#", ".bar");
  printRow(`CPU in ${IDLE_SECONDS} idle seconds`, await measureIdleCpu(page, pid), "none");
  await page.close();
  printRow("Checkbox update, from write to frame", await measureCheckboxLatency(browser), "under 100 ms");
} finally {
  await browser.close();
  for (const child of children) child.kill();
  fs.rmSync(scratch, { recursive: true, force: true, maxRetries: 3 });
}
