import { join } from "node:path";
import { getHeading, parseLines } from "../../markdown/lines.js";
import { readText } from "../../support/files.js";
import { stripControlCharacters, truncateText } from "../../support/text.js";
import type { Task } from "../../tasks/task.js";
import { formatLessonsSection, loadLessons } from "../lessons.js";
import { buildPrompt, type PlannerPromptFunction } from "../planner.js";
import prompt from "../prompts/brief.md?raw";
import { loadTools } from "../tools/refresh.js";
import { formatToolsSection, selectTools } from "../tools/select.js";

const MAX_RESEARCH_LENGTH = 12_000;
const FIELD_LINE = /^\s*\*\*[\w ]+:\*\*/;

/** A task's PROMPT.md, whatever its source. */
export const readTaskDefinition = (root: string, task: Task): string =>
  task.prompt ?? readText(join(root, task.file)) ?? "";

export async function createResearchSection(ask: PlannerPromptFunction, definition: string): Promise<string> {
  const notes = stripControlCharacters(await ask(buildPrompt(prompt, { task: definition }))).trim();
  return notes && `## Research\n\n${truncateText(notes, MAX_RESEARCH_LENGTH)}`;
}

/** Returns the brief's sections for the tools and lessons that are relevant to `task`. */
export type KnowledgeLookup = (task: Task, definition: string) => string[];

export function loadProjectKnowledge(root: string, options: { test?: boolean }): KnowledgeLookup {
  const [tools, lessons] = [loadTools(root), loadLessons(root)];
  return (task, definition) => {
    // Headings and fields are the same in every task, and would match tools by words such as "review".
    const body = parseLines(definition).filter((line) => !getHeading(line) && !FIELD_LINE.test(line.text));
    const subject = [task.title, ...body.map(({ text }) => text), ...task.steps.map(({ name }) => name)].join("\n");
    return [formatToolsSection(selectTools(tools, subject, options)), formatLessonsSection(lessons, subject)].filter(
      Boolean,
    );
  };
}
