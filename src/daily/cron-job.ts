import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { delimiter, dirname, isAbsolute, join } from "node:path";
import { execa } from "execa";
import type { Repo } from "../git/repo.js";
import { InputError } from "../support/errors.js";
import { getPackagePath } from "../support/package.js";
import { formatCronLine, formatCronMarker, replaceCronLine } from "./crontab.js";

export interface CronEntry {
  line: string;
  /** The trailing comment that identifies this repository's line. */
  marker: string;
}

export function createCronEntry({ root, commonDir }: Repo, keepDays: number, env: NodeJS.ProcessEnv): CronEntry {
  const marker = formatCronMarker(createHash("sha1").update(commonDir).digest("hex").slice(0, 8));
  // Cron's default PATH may lack node and git.
  const directories = [dirname(process.execPath), ...(env.PATH ?? "").split(delimiter).filter(isAbsolute)];
  const programDirectories = ["node", "git"].flatMap(
    (program) => directories.find((directory) => existsSync(join(directory, program))) ?? [],
  );
  const argv = ["node", getPackagePath("bin", "orch.js"), "init-daily", "--clean", "--keep-days", String(keepDays)];
  const line = formatCronLine(
    { cwd: root, env: { PATH: [...new Set(programDirectories)].join(":"), TZ: env.TZ }, argv },
    marker,
  );
  if (/[\r\n]/.test(line)) throw new InputError("A crontab line cannot hold a path with a line break in it.");
  return { line, marker };
}

/** Installs or removes the entry. Returns whether the crontab changed. */
export async function updateCrontab(
  { line, marker }: CronEntry,
  action: "install" | "remove",
  env: NodeJS.ProcessEnv,
): Promise<boolean> {
  // Latin-1 preserves the bytes of the other lines, whatever their encoding.
  const before = await runCrontab(["-l"], env, line);
  const after = replaceCronLine(before, marker, action === "remove" ? undefined : Buffer.from(line).toString("latin1"));
  if (after === before) return false;
  await runCrontab(["-"], env, line, Buffer.from(after, "latin1"));
  return true;
}

async function runCrontab(
  args: string[],
  env: NodeJS.ProcessEnv,
  line: string,
  input = Buffer.alloc(0),
): Promise<string> {
  const result = await execa("crontab", args, {
    env: { ...env, LC_ALL: "C" },
    extendEnv: false,
    input,
    encoding: "latin1",
    stripFinalNewline: false,
    timeout: 60_000,
    reject: false,
  });
  if (result.exitCode === 0) return result.stdout;
  if (result.code === "ENOENT") {
    throw new InputError(
      `There is no crontab program. Install cron, or give this line to another scheduler:\n  ${line}`,
    );
  }
  // Treating any other failure as an empty crontab would overwrite the user's jobs.
  if (args[0] === "-l" && /no crontab for|can't open .*No such file/i.test(result.stderr)) return "";
  throw new InputError(
    `crontab ${args[0]} failed, so nothing was changed: ${result.stderr.trim() || result.shortMessage}`,
  );
}
