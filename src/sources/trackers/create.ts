import { InputError } from "../../support/errors.js";
import type { Mask } from "../../support/secrets.js";
import { toSingleLine, truncateText } from "../../support/text.js";
import type { CreatedTasks, TaskDraft } from "../draft.js";
import { findDraftHash, formatDescription, getDraftHash } from "./description.js";
import { ignoreRejectedRequest } from "./requests.js";
import type { Ticket, TicketRef, TrackerApi } from "./ticket.js";

/** The lowest limit among the trackers. */
const MAX_TITLE_LENGTH = 255;

/**
 * Each ticket is created with its draft hash and dependencies in the description. An interrupted run therefore leaves
 * no ticket that could start too early, and the next run resumes it.
 */
export async function createTickets(
  api: TrackerApi,
  drafts: readonly TaskDraft[],
  mask: Mask,
): Promise<CreatedTasks[]> {
  const formatReference = api.formatReference ?? String;
  const parseId = (name: string): string | undefined => api.parseId(formatReference(name));
  const ordered = sortTopologically(drafts, parseId);
  const createdTickets = new Map<string, TicketRef>();
  let ticketsByHash = await indexTicketsByDraftHash(api);
  for (const draft of ordered) {
    const blockers = [...new Set(draft.dependsOn.map((name) => createdTickets.get(name)?.id ?? parseId(name) ?? name))];
    const body = mask(formatDescription(draft, blockers.map(formatReference)));
    const ticket = {
      title: truncateText(toSingleLine(mask(draft.title)), MAX_TITLE_LENGTH),
      body,
      priority: draft.priority,
    };
    const find = async (afterWrite: boolean): Promise<Ticket | undefined> => {
      if (afterWrite) ticketsByHash = await indexTicketsByDraftHash(api);
      return ticketsByHash.get(getDraftHash(draft));
    };
    const { id, url } = await api.client.sendOnce<TicketRef>(find, () => api.createTicket(ticket));
    createdTickets.set(draft.key, { id, url });
    await api.completeCreation?.(id, ticket);

    const linked = ticketsByHash.get(getDraftHash(draft))?.blockers.map((blocker) => blocker.id) ?? [];
    for (const blocker of blockers.filter((each) => !linked.includes(each))) {
      await api.linkBlocker(id, blocker, linked).then(() => linked.push(blocker), ignoreRejectedRequest);
    }
  }
  return drafts.map(({ key }) => ({ key, ...(createdTickets.get(key) as TicketRef) }));
}

async function indexTicketsByDraftHash(api: TrackerApi): Promise<Map<string | undefined, Ticket>> {
  const tickets = (await api.listCreatedTickets?.()) ?? (await api.listOpenTickets()).tickets;
  return new Map(tickets.map((ticket) => [findDraftHash(ticket.body), ticket]));
}

function sortTopologically(drafts: readonly TaskDraft[], parseId: TrackerApi["parseId"]): TaskDraft[] {
  const byKey = new Map(drafts.map((draft) => [draft.key, draft]));
  const [ordered, visited] = [new Set<TaskDraft>(), new Set<TaskDraft>()];
  const visit = (draft: TaskDraft): void => {
    if (ordered.has(draft)) return;
    if (byKey.get(draft.key) !== draft) throw new InputError(`Two new tasks have the same key: ${draft.key}.`);
    if (visited.has(draft)) throw new InputError(`The new task ${draft.key} is part of a dependency cycle.`);
    visited.add(draft);
    for (const name of draft.dependsOn) {
      const blocker = byKey.get(name);
      if (blocker) visit(blocker);
      else if (!parseId(name))
        throw new InputError(`${draft.key} depends on ${name}, which is neither a new task nor a ticket.`);
    }
    ordered.add(draft);
  };
  drafts.forEach(visit);
  return [...ordered];
}
