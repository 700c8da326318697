import { existsSync, readdirSync, statSync } from "node:fs";
import { join, posix, resolve } from "node:path";
import { InputError } from "../../support/errors.js";
import { listDirectory } from "../../support/files.js";
import { createFileError, getRelativePath, MAX_FILE_BYTES, readInputFile } from "../files.js";

/** The input from which tasks are planned. */
export interface PlanDocument {
  /** Its path from the root, or the goal itself. */
  name: string;
  text: string;
  /** The files that it was read from. */
  parts: { file: string; text: string }[];
}

const DEFAULT_DOCUMENT_PATHS = ["ai-docs/prd.md", ".taskmaster/docs/prd.md", ".taskmaster/docs/prd.txt"];
const TEXT_FILE = /\.(?:md|markdown|mdx|txt)$/i;
const MAX_FILES = 1000;
export const COMPILED_MARKER = "<!-- Compiled by orch compile-plan";

interface BaseDirectories {
  root: string;
  cwd: string;
}

/** Resolves `input` as a file, a directory or a goal. An empty `input` selects the project's PRD. */
export function findDocument(input: string, directories: BaseDirectories, { isPath = false } = {}): PlanDocument {
  if (!input) return readDocument(directories.root, findDefaultDocument(directories.root));
  // pi's file completion puts an @ before a path.
  const candidatePaths = [input, input.replace(/^@/, "")].flatMap((name) =>
    [directories.cwd, directories.root].map((base) => resolve(base, name)),
  );
  const path = candidatePaths.find(existsSync);
  if (path) return readDocument(directories.root, getRelativePath(directories.root, path));
  if (isPath || (/^\S+$/.test(input) && /[\\/]|\.\w{1,8}$/.test(input))) {
    throw new InputError(`There is no file or folder ${input}. Check the path, or describe a goal in a few words.`);
  }
  return { name: input, text: input, parts: [] };
}

function findDefaultDocument(root: string): string {
  for (const path of DEFAULT_DOCUMENT_PATHS) {
    const directory = posix.dirname(path);
    const name = listDirectory(join(root, directory)).find((entry) => entry.toLowerCase() === posix.basename(path));
    if (name) return `${directory}/${name}`;
  }
  throw new InputError(
    'There is no ai-docs/PRD.md or .taskmaster/docs/prd.md. Name a file, a folder or a goal: orch create-tasks "Add CSV export"',
  );
}

function readDocument(root: string, name: string): PlanDocument {
  if (statSync(resolve(root, name)).isDirectory()) return compileDirectory(root, name);
  const text = readInputFile(root, name) ?? "";
  if (!text.trim()) throw createFileError(name, 1, "The file is empty.", "Describe what should be built.");
  return { name, text, parts: [{ file: name, text }] };
}

/** Concatenates the text files under `directory`, depth first: index files, then the rest in natural order. */
export function compileDirectory(root: string, directory: string): PlanDocument {
  const parts: PlanDocument["parts"] = [];
  let length = 0;
  for (const file of walkTextFiles(root, directory)) {
    const text = readInputFile(root, file) ?? "";
    if (text.trim() && !text.startsWith(COMPILED_MARKER)) parts.push({ file, text });
    length += text.length;
    if (length > MAX_FILE_BYTES || parts.length > MAX_FILES) {
      throw new InputError(
        `${directory} is over the limit of 1 MB of text or ${MAX_FILES} files. Name a smaller folder.`,
      );
    }
  }
  if (parts.length === 0) throw new InputError(`${directory} holds no Markdown or text file with anything in it.`);
  const sections = parts.map(
    ({ file, text }) => `<!-- ${posix.relative(directory, file)} -->\n\n${text.replaceAll("\r\n", "\n").trim()}\n`,
  );
  return { name: directory, text: sections.join("\n"), parts };
}

const collator = new Intl.Collator("en", { numeric: true });
const isIndex = (name: string): number => Number(/^(?:readme|index|overview)\./i.test(name));

function* walkTextFiles(root: string, directory: string): Generator<string> {
  const entries = readdirSync(resolve(root, directory), { withFileTypes: true })
    .filter(({ name }) => !name.startsWith(".") && name !== "node_modules")
    .sort((a, b) => isIndex(b.name) - isIndex(a.name) || collator.compare(a.name, b.name));
  for (const entry of entries) {
    const path = posix.join(directory, entry.name);
    if (entry.isDirectory()) yield* walkTextFiles(root, path);
    else if (TEXT_FILE.test(entry.name)) yield path;
  }
}
