import type { Problem } from "../../support/errors.js";
import type { Mask } from "../../support/secrets.js";
import { toSingleLine } from "../../support/text.js";
import { findLimitViolation } from "../../tasks/limits.js";
import { createTask, renderPrompt } from "../../tasks/render.js";
import type { Backlog } from "../../tasks/source.js";
import type { Task } from "../../tasks/task.js";
import { readDescription, type TicketDescription } from "./description.js";
import { findPriorityInLabels, formatBlockedReason, isBlockedLabel, parsePriority } from "./labels.js";
import type { Blocker, Ticket, TrackerApi } from "./ticket.js";

type Entry = Ticket & { description: TicketDescription };

/** Each blocker that a description names may cost a request. */
const MAX_DECLARED_BLOCKERS = 500;

export async function loadTickets(api: TrackerApi, mask: Mask): Promise<Backlog> {
  const { tickets, warning } = await api.listOpenTickets();
  // A ticket that is reordered during pagination can appear on two pages.
  const unique = new Map(tickets.map((ticket) => [ticket.id, ticket]));
  const entries = [...unique.values()].map((ticket) => readTicket(ticket, api, mask));
  const backlogIds = new Set(entries.map(({ id }) => id));
  const externalBlockers = await findOpenExternalBlockers(entries, backlogIds, api);
  const tasks = entries.map((entry) => toTask(entry, (id) => backlogIds.has(id) || externalBlockers.has(id), mask));
  const problems: Problem[] = warning
    ? [{ file: "", line: 0, message: toSingleLine(warning), severity: "warning" }]
    : [];
  return {
    tasks: [...tasks, ...[...externalBlockers.values()].map((blocker) => createPlaceholderTask(blocker, mask))],
    problems,
  };
}

function readTicket(ticket: Ticket, api: TrackerApi, mask: Mask): Entry {
  const body = mask(ticket.body);
  const description = readDescription(body, api.parseId);
  const entry = { ...ticket, title: toSingleLine(mask(ticket.title)) || ticket.id, body, description };
  if (description.dependsOn.length > MAX_DECLARED_BLOCKERS) {
    return { ...entry, blocked: `Its description names more than the limit of ${MAX_DECLARED_BLOCKERS} blockers.` };
  }
  return { ...entry, blockers: [...ticket.blockers, ...description.dependsOn.map((id) => ({ id }))] };
}

/** The blockers that are still open and are not in the backlog. */
async function findOpenExternalBlockers(
  tickets: Ticket[],
  backlogIds: Set<string>,
  api: TrackerApi,
): Promise<Map<string, Blocker>> {
  const blockers = new Map<string, Blocker>();
  for (const blocker of tickets.flatMap((ticket) => ticket.blockers)) {
    if (!backlogIds.has(blocker.id) && blockers.get(blocker.id)?.open === undefined) blockers.set(blocker.id, blocker);
  }
  const unknown = [...blockers.values()].filter(({ open }) => open === undefined).map(({ id }) => id);
  if (unknown.length > 0) for (const blocker of await api.lookUpBlockers(unknown)) blockers.set(blocker.id, blocker);
  return new Map([...blockers].filter(([, { open }]) => open));
}

function toTask(entry: Entry, isOpen: (id: string) => boolean, mask: Mask): Task {
  const { id, title, url, body, labels, description } = entry;
  const blockerIds = new Set(
    entry.blockers.map((blocker) => blocker.id).filter((blockerId) => blockerId !== id && isOpen(blockerId)),
  );
  const task = createTask({
    id: toRefSafeId(id),
    title,
    file: toSingleLine(url),
    priority: parsePriority(entry.priority) ?? findPriorityInLabels(labels) ?? parsePriority(description.priority),
    complexity: description.complexity,
    criteria: description.criteria.map(toSingleLine),
    dependencies: [...blockerIds].map((blockerId) => ({ id: toRefSafeId(blockerId), soft: false, line: 1 })),
  });
  const prompt = renderPrompt(task, { mission: body.trim() || title, sections: { Ticket: task.file } });
  const violation = findLimitViolation(prompt);
  if (violation)
    return { ...task, state: "blocked", reason: `Its description is too large for a task. ${violation.message}` };
  const label = labels.find(isBlockedLabel);
  const reason = entry.blocked ?? (label && formatBlockedReason(label)) ?? description.blocked;
  return reason ? { ...task, prompt, state: "blocked", reason: toSingleLine(mask(reason)) } : { ...task, prompt };
}

/**
 * An archived task never runs, and its dependents wait. Marking the dependents as blocked instead would persist after
 * the blocker is closed.
 */
const createPlaceholderTask = ({ id, title = id, url = id }: Blocker, mask: Mask): Task =>
  createTask({
    id: toRefSafeId(id),
    title: toSingleLine(mask(title)),
    file: toSingleLine(url),
    archived: true,
    reason: "still open, outside this backlog",
  });

const toRefSafeId = (id: string): string => id.replace(/[^\w-]|^-/g, "_");
