import { join } from "node:path";
import type { CommandContext } from "../project/command-context.js";
import { readText } from "../support/files.js";
import { createEnvironmentMask } from "../support/secrets.js";
import { writeFile } from "./file-transaction.js";
import { readInputFile } from "./files.js";
import { findLessonsFile, inferLesson, insertLesson, type Lesson, renderLesson } from "./lessons.js";
import type { PlannerScopeFunction } from "./planner.js";
import { PlannerError } from "./planner.js";

export interface LessonRequest {
  /** The user's description of the mistake. */
  account: string;
  /** The planner is called only if all of these are empty. */
  fields: Partial<Lesson>;
  withPlanner: PlannerScopeFunction;
}

export interface RecordedLesson {
  file: string;
  entry: string;
}

export async function recordLesson(
  root: string,
  request: LessonRequest,
  context: CommandContext,
): Promise<RecordedLesson> {
  const file = findLessonsFile(root);
  // Rejects an unreadable file before the model call.
  readInputFile(root, file);
  const fields = Object.values(request.fields).some(Boolean) ? request.fields : await inferFields(request, context);
  const lesson = { ...fields, mistake: request.account, date: new Date().toLocaleDateString("sv") };
  const entry = createEnvironmentMask(context.env)(renderLesson(lesson));
  writeFile(root, file, insertLesson(readText(join(root, file)), entry));
  return { file, entry };
}

/** Returns no fields on a PlannerError, so that `account` is still recorded. */
async function inferFields({ account, withPlanner }: LessonRequest, context: CommandContext): Promise<Partial<Lesson>> {
  try {
    return await withPlanner((ask) => inferLesson(ask, account));
  } catch (error) {
    if (!(error instanceof PlannerError)) throw error;
    context.say(`The lesson is recorded as you gave it. ${error.message.split("\n")[0]}`);
    return {};
  }
}
