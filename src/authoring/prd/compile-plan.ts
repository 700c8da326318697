import { statSync } from "node:fs";
import { resolve } from "node:path";
import { InputError } from "../../support/errors.js";
import { ignoreMissingFile } from "../../support/files.js";
import { writeFile } from "../file-transaction.js";
import { readInputFile } from "../files.js";
import { COMPILED_MARKER, compileDirectory } from "./document.js";

export interface CompileOptions {
  dir: string;
  out: string;
  force?: boolean;
}

/** Concatenates the documents in `dir` into `out`, and returns their paths in order. */
export function writeCompiledPlan({ dir, out, force }: CompileOptions, cwd: string): string[] {
  if (!ignoreMissingFile(() => statSync(resolve(cwd, dir)))?.isDirectory())
    throw new InputError(`${dir} is not a folder.`);
  const { text, parts } = compileDirectory(cwd, dir);
  const files = parts.map(({ file }) => file);
  if (files.some((file) => resolve(cwd, file) === resolve(cwd, out))) {
    throw new InputError(`${out} is one of the plan's own files. Choose another name.`);
  }
  const present = readInputFile(cwd, out);
  if (present?.trim() && !present.startsWith(COMPILED_MARKER) && !force) {
    throw new InputError(`${out} exists, and this command did not write it. Choose another name, or add --force.`);
  }
  writeFile(cwd, out, `${COMPILED_MARKER}. Edit the files that it came from, then compile again. -->\n\n${text}`);
  return files;
}
