import { type MarkdownBlock, parseBlocks } from "../markdown/blocks.js";
import type { Problem } from "../support/errors.js";
import { findAmendmentsIndex } from "./definition.js";
import { type DeclaredDependencies, readDependencies } from "./dependencies.js";
import { DependencyLimitError } from "./dependency-entry.js";
import { type MetadataField, readFields } from "./fields.js";
import { findLimitViolation, LIMIT_REMEDY } from "./limits.js";
import { createTaskFromDirectory, createUnreadablePrompt, type ParsedPrompt, type PromptLocation } from "./parsed.js";
import { readRepositories } from "./repositories.js";
import { isStepHeading } from "./sections.js";
import { type ProblemReporter, readSettings } from "./settings.js";
import { readCriteria, readFileScope, readSteps } from "./steps.js";
import type { Task } from "./task.js";
import { readTitle } from "./title.js";

const DEPENDENCY_FIELD = /^(?:(?:soft |optional )?(?:depends on|dependenc(?:y|ies))|blocked by)$/;

/** Parses a PROMPT.md. Invalid input is returned in `problems`, never thrown. */
export function parsePrompt(text: string, location: PromptLocation): ParsedPrompt {
  if (text.includes("\0"))
    return createUnreadablePrompt(location, 1, "This is not UTF-8 text.", "Save the file as UTF-8.");
  const violation = findLimitViolation(text);
  if (violation) return createUnreadablePrompt(location, violation.line, violation.message, LIMIT_REMEDY);

  const problems: Problem[] = [];
  const reportProblem: ProblemReporter = (line, message, remedy, severity = "error") =>
    problems.push({ file: location.file, line, message, remedy, severity });
  const allBlocks = parseBlocks(text);
  const blocks = allBlocks.slice(0, findAmendmentsIndex(allBlocks));
  const fields = readFields(blocks);
  const task = {
    ...createTaskFromDirectory(location),
    ...readTitle(blocks, location.dir, reportProblem),
    ...readSettings(fields, blocks, reportProblem),
  };
  const { dependencies, mentions } = parseDependencies(blocks, fields, reportProblem);
  task.dependencies = dependencies;
  task.steps = readSteps(blocks, task.title, task.agent === "shell", reportProblem);
  task.fileScope = readFileScope(blocks);
  task.criteria = readCriteria(blocks);

  const repositories = readRepositories(blocks, fields);
  checkSingleRepository(task, repositories, reportProblem);
  checkHiddenSteps(allBlocks, blocks.length, reportProblem);
  checkHasWork(task, reportProblem);
  return {
    task,
    problems: problems.map((problem) => ({ ...problem, task: task.id })),
    mentions: mentions.filter(({ id }) => id !== task.id),
    repository: repositories.length === 1 ? repositories[0] : undefined,
  };
}

function parseDependencies(
  blocks: readonly MarkdownBlock[],
  fields: MetadataField[],
  reportProblem: ProblemReporter,
): DeclaredDependencies {
  const dependencyFields = fields.filter(
    ({ name, isSetting }) => DEPENDENCY_FIELD.test(name) || (isSetting && name === "requires"),
  );
  try {
    const declared = readDependencies(blocks, dependencyFields);
    const remedy = "Start it with one, as in - **Task:** WEB-003, or label it **External:**.";
    for (const line of declared.unparsedLines)
      reportProblem(line, "This entry does not start with a task ID, so it declares no dependency.", remedy, "warning");
    return declared;
  } catch (error) {
    if (!(error instanceof DependencyLimitError)) throw error;
    reportProblem(error.line, error.message, "Check the numbers at both ends of each range.");
    return { dependencies: [], mentions: [], unparsedLines: [] };
  }
}

function checkSingleRepository(
  { id }: Task,
  repositories: { name: string; line: number }[],
  reportProblem: ProblemReporter,
): void {
  if (repositories.length < 2) return;
  const message = `${id} spans several repositories (${repositories.map(({ name }) => name).join(", ")}), and Orchard runs a task in one.`;
  reportProblem(repositories[0]?.line ?? 1, message, "Split it into one task for each repository.");
}

/** Reports steps that the parser would otherwise ignore silently. */
function checkHiddenSteps(
  blocks: readonly MarkdownBlock[],
  amendmentsIndex: number,
  reportProblem: ProblemReporter,
): void {
  const fence = blocks.slice(0, amendmentsIndex).find((block) => block.unclosed && /^ *#{2,4} \w/m.test(block.text));
  if (fence)
    reportProblem(fence.line, "This code fence is never closed, so it hides the sections below it.", "Close it.");
  const step = blocks.slice(amendmentsIndex).find(isStepHeading);
  const remedy = "Move it above the Amendments heading to make it part of the task.";
  if (step) reportProblem(step.line, "A step among the amendments is not read as a step.", remedy, "warning");
}

function checkHasWork({ id, line, steps, agent }: Task, reportProblem: ProblemReporter): void {
  if (!steps.some((step) => step.name || step.items.some(Boolean) || step.scripts.length > 0)) {
    reportProblem(
      line,
      `${id} has nothing to do: no steps and no checklist.`,
      'Add a heading "### Step 1: Name" with "- [ ] items" under it.',
    );
  } else if (agent === "shell" && !steps.some((step) => step.scripts.some((script) => script.trim()))) {
    reportProblem(
      line,
      `${id} asks for the shell agent, but has nothing to run.`,
      "Put the commands of each step in a ```sh code block.",
    );
  }
}
