import { existsSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import { getHeading, parseLines } from "../markdown/lines.js";
import { toSingleLine, truncateText } from "../support/text.js";
import { applyEdits, createAppendEdit, createInsertEdit } from "../tasks/edit.js";
import { promptForJson } from "./answer.js";
import { createListSchema, lineSchema, optionalLineSchema } from "./field-schemas.js";
import { readInputFile } from "./files.js";
import { rankByKeywords } from "./keywords.js";
import { buildPrompt, type PlannerPromptFunction } from "./planner.js";
import prompt from "./prompts/lesson.md?raw";

const LESSON_FILES = ["ai-docs/lessons.md", "lessons.md", "LESSONS.md", "docs/lessons.md"] as const;
const MAX_LESSONS = 5;
const MAX_HEADING_DEPTH = 3;

export const findLessonsFile = (root: string): string =>
  LESSON_FILES.find((file) => existsSync(join(root, file))) ?? LESSON_FILES[0];

const lessonSchema = z.object({
  title: lineSchema,
  context: optionalLineSchema,
  cause: optionalLineSchema,
  avoid: lineSchema,
  tags: createListSchema(lineSchema),
});

export interface Lesson extends Partial<z.infer<typeof lessonSchema>> {
  date: string;
  mistake: string;
}

/** Asks the planner to infer a lesson's fields from `account`. */
export const inferLesson = (ask: PlannerPromptFunction, account: string): Promise<Partial<Lesson>> =>
  promptForJson(ask, buildPrompt(prompt, { account }), lessonSchema);

export function renderLesson(lesson: Lesson): string {
  const fields = {
    Date: lesson.date,
    Context: lesson.context,
    "What went wrong": lesson.mistake,
    "Root cause": lesson.cause,
    "How to avoid": lesson.avoid,
    Tags: lesson.tags?.join(", "),
  };
  const lines = Object.entries(fields).flatMap(([label, value]) =>
    value ? `- **${label}:** ${toSingleLine(value)}` : [],
  );
  return `### ${toSingleLine(lesson.title || truncateText(toSingleLine(lesson.mistake), 60))}\n\n${lines.join("\n")}`;
}

interface Heading {
  depth: number;
  title: string;
  start: number;
  end: number;
}

/** `Line.offset` excludes the indentation that all lines share. */
function findLineStart(text: string, offset: number): number {
  let start = offset;
  while (text[start - 1] === " " || text[start - 1] === "\t") start--;
  return start;
}

/** Lists the headings after `## Lessons`, or all headings if `hasLessonsSection` is false. */
function listHeadings(text: string): { headings: Heading[]; hasLessonsSection: boolean } {
  const all = parseLines(text).flatMap((current): Heading | [] => {
    // Appended entries are not indented, so the file's headings need not share one indentation.
    const heading = getHeading({ ...current, text: current.text.trimStart() });
    if (!heading || heading.depth > MAX_HEADING_DEPTH) return [];
    const start = findLineStart(text, current.offset);
    return {
      depth: heading.depth,
      title: toSingleLine(heading.text),
      start,
      end: current.offset + current.text.length,
    };
  });
  const sectionIndex = all.findIndex(({ depth, title }) => depth === 2 && /^\W*lessons\W*$/i.test(title));
  return { headings: all.slice(sectionIndex + 1), hasLessonsSection: sectionIndex >= 0 };
}

/** Inserts `entry` at the end of the Lessons section, preserving all other bytes. */
export function insertLesson(text: string | undefined, entry: string): string {
  if (!text?.trim()) return `# Lessons Learned\n\n## Lessons\n\n${entry}\n`;
  const { headings, hasLessonsSection } = listHeadings(text);
  const next = hasLessonsSection && headings.find(({ depth }) => depth <= 2);
  return applyEdits(text, [next ? createInsertEdit(next.start, `${entry}\n\n`) : createAppendEdit(text, entry)]);
}

export interface LessonEntry {
  title: string;
  body: string;
}

/** Parses each heading and its body as an entry, skipping everything before `## Lessons`. */
export function parseLessons(text: string): LessonEntry[] {
  const { headings } = listHeadings(text);
  return headings.flatMap((heading, index) => {
    const lines = text.slice(heading.end, headings[index + 1]?.start).split(/\r?\n|\r/);
    const body = lines
      .map((part) => part.trim())
      .filter((part) => !/^-*$/.test(part))
      .join("\n");
    return heading.depth > 1 && body ? { title: heading.title, body } : [];
  });
}

export const loadLessons = (root: string): LessonEntry[] =>
  parseLessons(readInputFile(root, findLessonsFile(root)) ?? "");

/** The `## Lessons` block of a brief: those whose title or tags share a word with the task, newest first in a tie. */
export function formatLessonsSection(lessons: readonly LessonEntry[], task: string): string {
  const relevant = rankByKeywords(lessons.toReversed(), task, ({ title, body }) => {
    const tags = /^\W*tags\W+(.*)$/im.exec(body)?.[1];
    return { labels: `${title} ${tags ?? ""}`, text: tags ? "" : body.replace(/\*\*[^*\n]+\*\*/g, "") };
  });
  const entries = relevant
    .slice(0, MAX_LESSONS)
    .map(({ title, body }) => `### ${title}\n\n${truncateText(body, 2000)}`);
  return entries.length > 0 ? ["## Lessons", ...entries].join("\n\n") : "";
}
