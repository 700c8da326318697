import type { ClientOptions, HttpClient } from "../../http/client.js";
import type { Priority } from "../../tasks/task.js";

export interface TrackerOptions {
  env: NodeJS.ProcessEnv;
  /** The label that marks a GitHub issue as a task. */
  label?: string;
  /** Resolves the `origin` remote, for GitHub issues. May throw an InputError. */
  origin?: () => Promise<{ kind: string; host?: string; owner?: string; repo?: string }>;
  http?: ClientOptions;
}

export interface TicketRef {
  id: string;
  url: string;
}

/** A ticket that another ticket depends on. If `open` is undefined, `lookUpBlockers` resolves it. */
export interface Blocker extends Partial<TicketRef> {
  id: string;
  title?: string;
  open?: boolean;
}

export interface Ticket extends TicketRef {
  title: string;
  /** Markdown. */
  body: string;
  /** The ticket's status, labels, tags or sections. Any of them may mark it blocked or set its priority. */
  labels: string[];
  /** The reason, if a tracker-specific signal marks the ticket as blocked. */
  blocked?: string;
  /** The value of the tracker's priority field, if it has one. */
  priority?: string;
  blockers: Blocker[];
}

export interface NewTicket {
  title: string;
  body: string;
  priority: Priority;
}

/** The tracker-specific operations. Idempotency is implemented once, in create.ts and record-merge.ts. */
export interface TrackerApi {
  /** Every open ticket of the backlog, in the tracker's order. */
  listOpenTickets(): Promise<{ tickets: Ticket[]; warning?: string }>;
  /** Lists open tickets including newly created ones, for trackers where `listOpenTickets` can be stale. */
  listCreatedTickets?(): Promise<Ticket[]>;
  /** Returns the ticket ID that `word` refers to, if any. */
  parseId(word: string): string | undefined;
  /** Formats `id` for a description. Defaults to the bare ID. */
  formatReference?(id: string): string;
  /** Fetches tickets outside the backlog. IDs that do not exist are omitted. */
  lookUpBlockers(ids: readonly string[]): Promise<Blocker[]>;
  listComments(id: string): Promise<string[]>;
  addComment(id: string, text: string): Promise<void>;
  /** Does nothing if the ticket is already closed. */
  closeTicket(id: string): Promise<void>;
  createTicket(ticket: NewTicket): Promise<TicketRef>;
  /** Stores the data that `createTicket` could not send in one request. Idempotent. */
  completeCreation?(id: string, ticket: NewTicket): Promise<void>;
  /** Adds a native dependency link to `blocker`, preserving the `linked` IDs. */
  linkBlocker(id: string, blocker: string, linked: readonly string[]): Promise<void>;
  client: HttpClient;
}
