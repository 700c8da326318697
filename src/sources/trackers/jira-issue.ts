import { type AdfNode, fromAdf } from "./adf.js";
import type { Blocker, Ticket } from "./ticket.js";

export interface JiraStatus {
  name: string;
  statusCategory?: { key: string };
}

export interface JiraIssue {
  id: string;
  key: string;
  fields: {
    summary: string;
    status?: JiraStatus;
    description?: AdfNode | null;
    labels?: string[];
    priority?: { name: string } | null;
    issuetype?: { hierarchyLevel?: number };
    issuelinks?: {
      type: { name: string; inward?: string; outward?: string };
      inwardIssue?: JiraIssue;
      outwardIssue?: JiraIssue;
    }[];
  };
}

export const ISSUE_FIELDS = ["summary", "description", "status", "labels", "priority", "issuetype", "issuelinks"];

export interface JiraSite {
  url: string;
  /** JIRA_DONE_STATUS. It may belong to Jira's in-progress category, as "In QA" does. */
  doneStatus?: string;
}

export const isDoneStatus = ({ name }: JiraStatus, site: JiraSite): boolean =>
  name.toLowerCase() === site.doneStatus?.toLowerCase();

export const isOpen = ({ fields: { status } }: JiraIssue, site: JiraSite): boolean =>
  !status || (status.statusCategory?.key !== "done" && !isDoneStatus(status, site));

/** Epics and higher hierarchy levels only group tasks. */
export const isTask = (issue: JiraIssue, site: JiraSite): boolean =>
  isOpen(issue, site) && (issue.fields.issuetype?.hierarchyLevel ?? 0) <= 0;

export const toBlocker = (issue: JiraIssue, site: JiraSite): Required<Blocker> => ({
  id: issue.key,
  title: issue.fields.summary,
  url: `${site.url}/browse/${issue.key}`,
  open: isOpen(issue, site),
});

/** A link has the form: this issue, the `inward` or `outward` phrase, the linked issue. */
const DEPENDENCY_LINK = /blocked by|depends (?:up)?on/i;

export function toTicket(issue: JiraIssue, site: JiraSite): Ticket {
  const { description, status, labels = [], priority, issuelinks = [] } = issue.fields;
  const { id, title, url } = toBlocker(issue, site);
  const blockers = issuelinks.flatMap(({ type, inwardIssue, outwardIssue }) => {
    if (inwardIssue && (type.name === "Blocks" || DEPENDENCY_LINK.test(type.inward ?? "")))
      return toBlocker(inwardIssue, site);
    return outwardIssue && DEPENDENCY_LINK.test(type.outward ?? "") ? toBlocker(outwardIssue, site) : [];
  });
  const body = fromAdf(description);
  return { id, title, url, body, labels: [status?.name ?? "", ...labels], priority: priority?.name, blockers };
}
