// Lists 5,000 tickets from each tracker with the real CLI. The trackers are the tests' loopback fakes, so the time on
// the clock is mostly theirs; CPU time and memory are the CLI's alone.
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { execa } from "execa";
import { startListening } from "../test/support/services/server.js";
import { FAKE_TRACKERS } from "../test/support/services/trackers.js";

const TICKETS = 5000;
const MAX_PEAK_MB = 200;
const ORCH = fileURLToPath(new URL("../bin/orch.js", import.meta.url));
const REPORT_USAGE = `data:text/javascript,import { writeFileSync } from "node:fs";
  process.on("exit", () => writeFileSync(process.env.USAGE_FILE, JSON.stringify(process.resourceUsage())));`;

const PARAGRAPH = "Customers want the report as a file that their spreadsheet opens, with one row an order. ".repeat(4);
const createDescription = (i) =>
  `Request ${i} — ${`${PARAGRAPH}\n\n`.repeat(4)}- [ ] Totals match\n- [ ] Commas are quoted`;

async function measureTracker(name, root) {
  const fake = FAKE_TRACKERS[name]();
  for (let i = 0; i < TICKETS; i++)
    fake.add({ body: createDescription(i), blockers: i % 10 ? fake.tickets.slice(-1) : [] });
  const server = await startListening(fake);
  const env = { PATH: process.env.PATH, HOME: root, USAGE_FILE: join(root, "usage.json"), ...fake.env(server.url) };
  const args = ["--import", REPORT_USAGE, ORCH, "list", "--source", name, "--json"];
  const { stdout, durationMs } = await execa(process.execPath, args, { cwd: root, env, extendEnv: false });
  server.close();
  const usage = JSON.parse(readFileSync(env.USAGE_FILE, "utf8"));
  return {
    listed: JSON.parse(stdout).tasks.length,
    requests: server.requests.length,
    fewest: TICKETS / fake.pageSize,
    "peak MB": Math.round(usage.maxRSS / 1024),
    "CPU ms": Math.round((usage.userCPUTime + usage.systemCPUTime) / 1000),
    "clock ms": Math.round(durationMs),
  };
}

const root = mkdtempSync(join(tmpdir(), "orch-bench-"));
const rows = {};
try {
  await execa("git", ["init", "-q", root]);
  for (const name of Object.keys(FAKE_TRACKERS)) rows[name] = await measureTracker(name, root);
} finally {
  rmSync(root, { recursive: true, force: true });
}
console.log(`orch list, ${TICKETS} tickets of ${createDescription(0).length} characters`);
console.table(rows);
const missesTarget = (row) => row.listed !== TICKETS || row.requests > row.fewest || row["peak MB"] >= MAX_PEAK_MB;
process.exitCode = Object.values(rows).some(missesTarget) ? 1 : 0;
