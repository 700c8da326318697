import { posix } from "node:path";
import { type MarkdownBlock, stripInlineMarkup } from "../markdown/blocks.js";
import { toSingleLine } from "../support/text.js";
import { parseLeadingId } from "./id.js";
import { isHeading, isStepHeading } from "./sections.js";
import type { ProblemReporter } from "./settings.js";
import type { Task } from "./task.js";

const BEFORE_ID = /^[^\p{L}\p{N}]{0,8}(?:task\b(?!-\d)[\s:*]*)?[[*`]*/iu;
const AFTER_ID = /^[\]*`]*(?:$| ?[:—–]| -)/;
const SAFE_NAME = /^[a-z0-9][\w.-]*$/i;

/** The ID and title in the heading: `# Task: ID — Name`, `# ID — Name` or `# ID: Name`. */
export function readTitle(
  blocks: readonly MarkdownBlock[],
  dir: string,
  reportProblem: ProblemReporter,
): Partial<Task> {
  const directoryName = posix.basename(dir);
  const directoryId = parseLeadingId(directoryName);
  const headings = blocks.filter((block) => isHeading(block) && !isStepHeading(block));
  const named = headings.find(
    (block, index) => (index === 0 || block.depth === 1) && parseHeadingId(block.text, directoryName),
  );
  const heading = named ?? headings.find((block) => block.depth === 1);
  const id = named && parseHeadingId(named.text, directoryName);
  const line = heading?.line ?? 1;
  if (!id && !directoryId) {
    reportProblem(
      line,
      "This task has no ID.",
      "Start the file with a heading such as: # Task: WEB-007 — Export orders",
    );
  } else if (id && directoryId && id !== directoryId && id !== directoryName) {
    reportProblem(line, `The heading says ${id}, but the folder says ${directoryId}.`, "Make them agree.", "warning");
  }
  const title = parseHeadingTitle(heading?.text ?? "", id);
  return { line, ...(id && { id }), ...(title && { title }) };
}

function parseHeadingId(heading: string, directoryName: string): string | undefined {
  const before = BEFORE_ID.exec(heading)?.[0] ?? "";
  const words = heading.slice(before.length);
  const id = parseLeadingId(words);
  const directoryId = parseLeadingId(directoryName);
  const repeatsDirectoryName =
    SAFE_NAME.test(directoryName) &&
    words.startsWith(directoryName) &&
    AFTER_ID.test(words.slice(directoryName.length));
  if (repeatsDirectoryName && (!directoryId || before.endsWith("`"))) return directoryName;
  // "# UTF-8 support" in the directory WEB-007-utf8 is a title, not an ID.
  const marked = /task/i.test(before) || AFTER_ID.test(words.slice(id?.length));
  return marked || !directoryId || id === directoryId ? id : undefined;
}

function parseHeadingTitle(heading: string, id: string | undefined): string {
  const rest = id
    ? heading
        .replace(BEFORE_ID, "")
        .slice(id.length)
        .replace(/^[\]*`]*\s*(?:[:.—–]|-+(?!\S))?/, "")
    : heading.replace(/^task: */i, "");
  return toSingleLine(heading.startsWith("**") ? stripInlineMarkup(rest) : rest);
}
