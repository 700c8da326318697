import { join } from "node:path";
import * as z from "zod";
import { getErrorMessage } from "../../support/errors.js";
import { listDirectory, readText } from "../../support/files.js";
import { computeDigest, createFileError, createSlug } from "../files.js";
import { plannedTaskSchema, planSchema } from "./schema.js";

export const RECORDS_DIRECTORY = ".orch/plans";

const recordSchema = z.object({
  document: z.string(),
  digest: z.string(),
  title: z.string(),
  requirements: planSchema.shape.requirements,
  tasks: z.array(
    z.object({
      /** Its key is its ID. */
      task: plannedTaskSchema,
      /** The digest of the PROMPT.md that was written, which tells whether someone has edited it. */
      written: z.string().optional(),
      url: z.string().optional(),
    }),
  ),
});

/** The stored result of planning a document. The next run computes its changes against it. */
export type PlanRecord = z.infer<typeof recordSchema>;
export type RecordedTask = PlanRecord["tasks"][number];

/** There is one record file per pair of `document` and `destination`. */
export const getRecordFile = (document: string, destination: string): string =>
  `${RECORDS_DIRECTORY}/${createSlug(document) || "plan"}-${computeDigest(`${destination}\n${document}`).slice(0, 6)}.json`;

export function readRecord(root: string, file: string): PlanRecord | undefined {
  const text = readText(join(root, file));
  try {
    return text === undefined ? undefined : recordSchema.parse(JSON.parse(text));
  } catch (error) {
    const cause = error instanceof z.ZodError ? z.prettifyError(error).split("\n", 2).join("") : getErrorMessage(error);
    throw createFileError(
      file,
      1,
      `This record of an earlier plan is damaged: ${cause}`,
      "Restore it from git, or delete it to create a new plan.",
    );
  }
}

export const readRecords = (root: string): PlanRecord[] =>
  listDirectory(join(root, RECORDS_DIRECTORY))
    .filter((name) => name.endsWith(".json"))
    .sort()
    .flatMap((name) => readRecord(root, `${RECORDS_DIRECTORY}/${name}`) ?? []);
