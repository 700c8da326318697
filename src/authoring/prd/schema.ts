import * as z from "zod";
import { createEnumSchema, createListSchema, lineSchema, optionalLineSchema, proseSchema } from "../field-schemas.js";

export const MAX_TASKS = 500;

export const plannedTaskSchema = z.object({
  key: lineSchema,
  title: lineSchema,
  description: proseSchema,
  phase: optionalLineSchema,
  priority: createEnumSchema(["critical", "high", "medium", "low"], "medium"),
  complexity: z.coerce.number().min(1).max(10).transform(Math.round),
  size: createEnumSchema(["S", "M", "L"], "M"),
  fileScope: createListSchema(lineSchema),
  steps: createListSchema(lineSchema),
  criteria: z.array(lineSchema).min(1).max(100),
  dependsOn: createListSchema(lineSchema),
  covers: createListSchema(lineSchema),
});

/** A task as the planner describes it. Keys that the schema does not name, such as an agent, are dropped. */
export type PlannedTask = z.infer<typeof plannedTaskSchema>;

const requirementSchema = z.object({
  id: lineSchema,
  text: lineSchema,
  /** The file that already implements the requirement, or empty. */
  builtIn: optionalLineSchema,
  /** The ID of a backlog task outside this plan that covers the requirement, or empty. */
  plannedIn: optionalLineSchema,
});

export type Requirement = z.infer<typeof requirementSchema>;

/** Rejects duplicate names, because a dependency on one would be ambiguous. */
export function requireUnique<T>(getName: (item: T) => string): (items: T[], context: z.RefinementCtx) => void {
  return (items, context) => {
    const seen = new Set<string>();
    for (const item of items) {
      if (seen.has(getName(item).toLowerCase())) context.addIssue(`"${getName(item)}" is used twice.`);
      seen.add(getName(item).toLowerCase());
    }
  };
}

export const plannedTasksSchema = z
  .array(plannedTaskSchema)
  .max(MAX_TASKS)
  .superRefine(requireUnique((task) => task.key));

export const planSchema = z.object({
  title: lineSchema,
  requirements: z
    .array(requirementSchema)
    .min(1)
    .max(2000)
    .superRefine(requireUnique((item) => item.id)),
  tasks: plannedTasksSchema,
  /** On a re-run, the IDs of the earlier plan's obsolete tasks. */
  remove: createListSchema(lineSchema),
});

export type PlannerOutput = z.infer<typeof planSchema>;
