import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { formatChecklist, formatOrderedList, formatSection, joinBlocks } from "../../markdown/format.js";
import { escapeProse } from "../../markdown/lines.js";
import { toSingleLine } from "../../support/text.js";
import { formatTaskFolderName } from "../../tasks/create.js";
import { sortNaturally } from "../../tasks/scan.js";
import type { CreatedTasks, TaskDraft } from "../draft.js";
import { DOCS_DIRECTORY, findPlanningDocs, findSprints } from "../locate.js";
import { getNextNumber, type NumberedDraft, numberDrafts } from "../number-drafts.js";
import { parseDocumentPath } from "./location.js";

/** Writes one document per draft, continuing the numbering of the highest sprint. */
export function createDocuments(root: string, drafts: readonly TaskDraft[]): CreatedTasks[] {
  const getSprintNumber = (sprint: string): string =>
    /phase-(\d+).*\/sprint-(\d+)/i.exec(sprint)?.slice(1).map(Number).join(".") ?? "";
  const sprint = sortNaturally(findSprints(root)).findLast(getSprintNumber) ?? `${DOCS_DIRECTORY}/phase-0/sprint-1`;
  const prefix = `${getSprintNumber(sprint)}.`;
  const ids = findPlanningDocs(root).flatMap((file) => parseDocumentPath(file)?.id ?? []);
  const first = getNextNumber(
    ids.flatMap((id) => (id.startsWith(prefix) ? id.slice(prefix.length).split(/\D/, 1) : [])),
  );
  const added = numberDrafts(drafts, ids, (index) => `${prefix}${first + index}`);
  const written: string[] = [];
  try {
    for (const draft of added) {
      const path = join(root, sprint, `task-${formatTaskFolderName(draft.id, draft.title)}.md`);
      mkdirSync(join(root, sprint), { recursive: true });
      writeFileSync(path, formatDocument(draft), { flag: "wx" });
      written.push(path);
    }
  } catch (error) {
    for (const path of written) rmSync(path);
    throw error;
  }
  return added.map(({ key, id }) => ({ key, id }));
}

function formatDocument({ id, title, description, steps = [], criteria, dependsOn }: NumberedDraft): string {
  const parts = [
    `# Task ${id}: ${toSingleLine(title)}`,
    `**Depends on:** ${dependsOn.join(", ") || "none"}`,
    `## Goal\n\n${escapeProse(description || title)}`,
    formatSection("Implementation Plan", formatOrderedList(steps)),
    `## Acceptance Criteria\n\n${formatChecklist(criteria.length > 0 ? criteria : [title])}`,
  ];
  return `${joinBlocks(parts)}\n`;
}
