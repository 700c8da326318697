import { normalizeRepositoryPath } from "../files.js";
import { createNameResolver, type ExistingTask, type RepairResult } from "./repair.js";
import type { PlannedTask, Requirement } from "./schema.js";

export interface RequirementCoverage extends Requirement {
  /** Empty, with no `builtIn`, for a gap. */
  tasks: string[];
}

export const isGap = (row: RequirementCoverage): boolean => row.tasks.length === 0 && !row.builtIn;

export function computeCoverage(
  requirements: readonly Requirement[],
  tasks: readonly PlannedTask[],
): RequirementCoverage[] {
  return requirements.map((requirement) => ({
    ...requirement,
    tasks: [
      ...tasks.filter((task) => task.covers.includes(requirement.id)).map((task) => task.key),
      requirement.plannedIn,
    ].filter(Boolean),
  }));
}

/** A line, list item, heading or table row that leads with a label such as FR-12. */
const REQUIREMENT_LABEL =
  /^[ \t#>*+|_-]{0,20}(?:\d{1,4}[.)] |\[[ x]\] )?[*_[]{0,2}((?:N?FR|RN?F|REQ|US|R)-?\d{1,4}(?:\.\d{1,4})*)\b[ *_\]:.|–—-]{1,10}(\S.*)$/gm;

/**
 * Validates `listed` against the document and the repository. A labeled requirement that the planner omitted is added,
 * so that it is reported as a gap. `builtIn` and `plannedIn` are cleared unless the file or task exists.
 */
export function checkRequirements(
  listed: readonly Requirement[],
  { document, backlog, isCode }: { document: string; backlog: readonly ExistingTask[]; isCode(path: string): boolean },
): Requirement[] {
  const resolveTaskId = createNameResolver(backlog.map(({ id }) => id));
  const checked = new Map(
    listed.map((requirement) => {
      const path = normalizeRepositoryPath(requirement.builtIn.replace(/:\d[\d-]*$/, ""));
      return [
        requirement.id.toUpperCase(),
        {
          ...requirement,
          builtIn: path && isCode(path) ? path : "",
          plannedIn: resolveTaskId(requirement.plannedIn) ?? "",
        },
      ];
    }),
  );
  for (const [, id = "", text = ""] of document.matchAll(REQUIREMENT_LABEL)) {
    if (!checked.has(id))
      checked.set(id, { id, text: text.trim().replaceAll("**", "").replace(/ ?\|$/, ""), builtIn: "", plannedIn: "" });
  }
  return [...checked.values()];
}

/** Drops the tasks that cover only implemented requirements. Their dependents inherit their dependencies. */
export function dropImplementedTasks(
  planned: readonly PlannedTask[],
  requirements: readonly Requirement[],
): RepairResult {
  const resolveId = createNameResolver(requirements.map((requirement) => requirement.id));
  const built = new Set(requirements.filter((requirement) => requirement.builtIn).map(({ id }) => id));
  const dropped = new Map<string, string[]>();
  const result: RepairResult = { tasks: [], notes: [] };
  for (const task of planned) {
    const covers = [...new Set(task.covers.flatMap((id) => resolveId(id) ?? []))];
    const dependsOn = [...new Set(task.dependsOn.flatMap((key) => dropped.get(key) ?? key))];
    if (covers.length > 0 && covers.every((id) => built.has(id))) {
      dropped.set(task.key, dependsOn);
      result.notes.push(`"${task.title}" is already built, so it gets no task.`);
    } else result.tasks.push({ ...task, covers, dependsOn });
  }
  return result;
}

export const formatCoveredBy = (row: RequirementCoverage): string =>
  row.tasks.join(", ") || (row.builtIn ? `already built: ${row.builtIn}` : "GAP");
