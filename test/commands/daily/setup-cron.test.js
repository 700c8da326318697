import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { writeDailyFile } from "../../../src/daily/files.js";
import { createScratchRepository } from "../../support/environment.js";

const CRONTAB = `#!/bin/sh
[ "$1" = - ] && exec /bin/cat > "$HOME/table"
[ -e "$HOME/denied" ] && { echo "crontab: not allowed" >&2; exit 1; }
[ -e "$HOME/table" ] || { echo "no crontab for test" >&2; exit 1; }
exec /bin/cat "$HOME/table"
`;

/** Only node, git and the scripted crontab are on its PATH, so the machine's own is out of reach. */
function createCronRepository({ name, crontab = true } = {}) {
  const repo = createScratchRepository({}, { name });
  fs.symlinkSync(execFileSync("sh", ["-c", "command -v git"], { encoding: "utf8" }).trim(), join(repo.bin, "git"));
  if (crontab) fs.writeFileSync(join(repo.bin, "crontab"), CRONTAB, { mode: 0o755 });
  repo.env.PATH = repo.bin;
  return { ...repo, table: join(repo.home, "table") };
}

test("the line that is installed rolls the day over and cleans up, from cron's bare environment", async () => {
  const repo = createCronRepository({ name: "it's 100% café" });
  expect((await repo.orch("setup-cron")).exitCode).toBe(0);
  const daily = join(repo.root, ".git/orch/daily");
  const { file: old } = writeDailyFile(daily, "2020-01-01", "A day\n");
  const [, command] = /^0 0 \* \* \* (.*)\n$/.exec(fs.readFileSync(repo.table, "utf8"));
  // As crontab(5) has it, the command ends at the first % that is not escaped.
  const run = command.split(/(?<!\\)%/)[0].replaceAll("\\%", "%");
  expect(execFileSync("/bin/sh", ["-c", run], { env: { HOME: repo.home }, encoding: "utf8" })).toBe("");
  expect(fs.existsSync(old)).toBe(false);
  expect(fs.readdirSync(daily).filter((name) => name.endsWith(".md"))).toHaveLength(1);
});

test("other jobs keep their bytes through two installs and a removal", async () => {
  const repo = createCronRepository();
  const own = Buffer.from("# caf\xe9\nMAILTO=me\n\n5 4 * * * backup # orchard-daily-other\n", "latin1");
  fs.writeFileSync(repo.table, own);
  await repo.orch("setup-cron");
  await repo.orch("setup-cron", "--keep-days", "7");
  expect(fs.readFileSync(repo.table, "utf8").match(/--keep-days \d+/g)).toEqual(["--keep-days 7"]);
  await repo.orch("setup-cron", "--remove");
  expect(fs.readFileSync(repo.table)).toEqual(own);
});

test("a crontab that cannot be listed is not overwritten", async () => {
  const repo = createCronRepository();
  fs.writeFileSync(join(repo.home, "denied"), "");
  expect(await repo.orch("setup-cron")).toMatchObject({ exitCode: 2, stderr: expect.stringContaining("not allowed") });
  expect(fs.existsSync(repo.table)).toBe(false);
});

test("without cron, the line is given for another scheduler", async () => {
  const { exitCode, stderr } = await createCronRepository({ crontab: false }).orch("setup-cron");
  expect([exitCode, stderr]).toEqual([2, expect.stringMatching(/no crontab program.*\n +0 0 \* \* \* cd /)]);
});
