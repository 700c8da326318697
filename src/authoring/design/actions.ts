import { resolve } from "node:path";
import type { Repo } from "../../git/repo.js";
import { InputError, isError, type Problem } from "../../support/errors.js";
import { writeFile } from "../file-transaction.js";
import { readInputFile } from "../files.js";
import type { PlannerScopeFunction } from "../planner.js";
import { auditDesign, findUnknownColors, readColorTokens } from "./check.js";
import { runDesignCliOnText } from "./cli.js";
import { generateDesign } from "./create.js";
import { DESIGN_FILE, lintDesign } from "./lint.js";

const EXPORT_FORMATS = ["css-tailwind", "css-vars", "json-tailwind", "tailwind", "dtcg"];

/** Writes DESIGN.md. With `force`, an existing file is revised, after it is saved to `backupFile`. */
export async function createDesignFile(
  { root, store }: Repo,
  { preferences, force }: { preferences: string; force?: boolean },
  withPlanner: PlannerScopeFunction,
  say: (text: string) => void,
): Promise<{ problems: Problem[]; backupFile?: string }> {
  const current = readInputFile(root, DESIGN_FILE);
  if (current?.trim() && !force) throw new InputError(`${DESIGN_FILE} exists. To have it revised, add --force.`);
  say("Studying the project…");
  const text = await withPlanner((ask) => generateDesign(ask, preferences, current));
  const backupFile = current?.trim() ? resolve(store, `DESIGN.${Date.now()}.md`) : undefined;
  if (backupFile) writeFile(root, backupFile, current ?? "");
  writeFile(root, DESIGN_FILE, text);
  return { problems: await lintDesign(DESIGN_FILE, text), backupFile };
}

export const lintDesignFile = (root: string, file: string): Promise<Problem[]> =>
  lintDesign(file, readDesign(root, file));

/** Checks `files` against the text of DESIGN.md. Without `withPlanner`, only colors are checked. */
export async function checkDesignUsage(
  root: string,
  design: string,
  files: readonly string[],
  withPlanner?: PlannerScopeFunction,
): Promise<Problem[]> {
  const colors = await readColorTokens(design);
  const colorProblems = files.flatMap((file) => findUnknownColors(file, readInputFile(root, file) ?? "", colors));
  if (!withPlanner || files.length === 0) return colorProblems;
  return [...colorProblems, ...(await withPlanner((ask) => auditDesign(ask, design, files)))];
}

export async function exportDesignTokens(root: string, format: string, prefix?: string): Promise<string> {
  if (!EXPORT_FORMATS.includes(format))
    throw new InputError(`There is no format "${format}". Choose from: ${EXPORT_FORMATS.join(", ")}.`);
  const options = [`--format=${format}`, ...(prefix ? [`--prefix=${prefix}`] : [])];
  return runDesignCliOnText(await readValidDesign(root), "export", ...options);
}

function readDesign(root: string, file: string): string {
  const text = readInputFile(root, file);
  if (text === undefined) throw new InputError(`There is no ${file}. Write one with: orch design create`);
  return text;
}

/** Throws on lint errors, because the exporter silently skips invalid tokens. */
export async function readValidDesign(root: string): Promise<string> {
  const text = readDesign(root, DESIGN_FILE);
  const errors = (await lintDesign(DESIGN_FILE, text)).filter(isError);
  if (errors.length > 0) throw new InputError(errors);
  return text;
}
