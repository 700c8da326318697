import { type MarkdownBlock, stripInlineMarkup } from "../markdown/blocks.js";
import {
  findSectionsByName,
  getSingleLineText,
  listCheckboxes,
  listStepSections,
  type StepSection,
} from "./sections.js";
import type { ProblemReporter } from "./settings.js";
import type { Step } from "./task.js";

const CRITERIA = /^(?:(?:completion|acceptance|success) criteria|quality checklist|definition of done)\b/;
const SHELLS = ["sh", "bash", "shell"];

const listSectionBlocks = (blocks: readonly MarkdownBlock[], name: RegExp): MarkdownBlock[] =>
  findSectionsByName(blocks, name).flatMap((section) => section.blocks);

const listItems = (blocks: readonly MarkdownBlock[]): MarkdownBlock[] =>
  blocks.filter((block) => !block.quoted && block.kind === "item" && (block.box || block.depth === 1));

export const readCriteria = (blocks: readonly MarkdownBlock[]): string[] =>
  listItems(listSectionBlocks(blocks, CRITERIA)).map(getSingleLineText);

export function readFileScope(blocks: readonly MarkdownBlock[]): string[] {
  return listSectionBlocks(blocks, /^files? scope\b/).flatMap((block) => {
    if (block.quoted || block.kind === "heading") return [];
    if (block.kind === "code") return block.text.split(/\s+/).filter(Boolean);
    const [paths = ""] = block.text.split(/ [—–(-]/);
    if (paths.startsWith("`")) return [...paths.matchAll(/`([^`]+)`/g)].map((match) => match[1] ?? "");
    return /^\S+$/.test(paths) && !/^none\.?$|:$/i.test(stripInlineMarkup(paths)) ? [paths] : [];
  });
}

/** The steps under their headings. A file with only a checklist has one step, named by the title. */
export function readSteps(
  blocks: readonly MarkdownBlock[],
  title: string,
  shell: boolean,
  reportProblem: ProblemReporter,
): Step[] {
  const sections = listStepSections(blocks);
  checkStepNumbers(sections, shell, reportProblem);
  if (sections.length === 0) return readChecklistStep(blocks, title, shell);
  return sections.map(({ number, name, blocks, heading }) => {
    const scripts = shell ? listScripts(blocks) : [];
    const items = listCheckboxes(blocks.filter((block) => !block.quoted)).map(getSingleLineText);
    if (shell && scripts.length === 0 && items.length > 0) {
      const message = `Step ${number} has no sh code block, so the shell agent has nothing to run for it.`;
      reportProblem(heading.line, message, "Add one, or remove the step.", "warning");
    }
    return { number, name, items, scripts };
  });
}

function readChecklistStep(blocks: readonly MarkdownBlock[], name: string, shell: boolean): Step[] {
  const criteria = new Set(listSectionBlocks(blocks, CRITERIA));
  const boxes = listCheckboxes(blocks.filter((block) => !block.quoted));
  const listed = listSectionBlocks(blocks, /^(?:steps|checklist|to ?do|tasks|implementation(?: plan| steps)?)$/);
  const lists = [boxes.filter((box) => !criteria.has(box)), listItems(listed), boxes];
  const items = (lists.find((list) => list.length > 0) ?? []).map(getSingleLineText).filter(Boolean);
  const scripts = shell ? listScripts(listed.length > 0 ? listed : blocks) : [];
  return items.length + scripts.length > 0 ? [{ number: "1", name, items, scripts }] : [];
}

const listScripts = (blocks: readonly MarkdownBlock[]): string[] =>
  blocks.filter((block) => !block.quoted && SHELLS.includes(block.language ?? "")).map((block) => block.text);

function checkStepNumbers(sections: readonly StepSection[], shell: boolean, reportProblem: ProblemReporter): void {
  const seen = new Set<string>();
  for (const { number, heading } of sections) {
    // The shell agent checks off steps by number, so it would complete a duplicate that it has not run.
    const severity = shell ? "error" : "warning";
    if (seen.has(number))
      reportProblem(heading.line, `Step ${number} appears twice.`, "Give each step its own number.", severity);
    seen.add(number);
  }
}
