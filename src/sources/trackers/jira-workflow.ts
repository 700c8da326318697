import type { HttpClient } from "../../http/client.js";
import { isDoneStatus, isOpen, type JiraIssue, type JiraSite, type JiraStatus } from "./jira-issue.js";
import { findDoneState, isBlockedLabel } from "./labels.js";

interface Transition {
  id: string;
  name: string;
  to: JiraStatus;
}

/** Transitions issue `key` to `site.doneStatus` or a done status, through intermediate statuses if necessary. */
export async function transitionIssueToDone(client: HttpClient, key: string, site: JiraSite): Promise<JiraIssue> {
  const readIssue = (): Promise<JiraIssue> => client.get(`/issue/${key}`, { fields: "status" });
  const visited = new Set<string | undefined>();
  const path = `/issue/${key}/transitions`;

  for (let issue = await readIssue(); ; issue = await readIssue()) {
    const from = issue.fields.status;
    if (!isOpen(issue, site)) return issue;
    visited.add(from?.name);
    const { transitions } = await client.get<{ transitions: Transition[] }>(path);
    const untried = transitions.filter(({ to }) => !visited.has(to.name) && !isBlockedLabel(to.name));
    const filterByCategory = (category: string): Transition[] =>
      untried.filter(({ to }) => to.statusCategory?.key === category);
    const next =
      (site.doneStatus
        ? untried.find(({ to }) => isDoneStatus(to, site))
        : findDoneState(filterByCategory("done"), ({ name, to }) => `${name} ${to.name}`)) ??
      filterByCategory("indeterminate")[0];
    if (!next) {
      const target = site.doneStatus ?? "a status that means done";
      throw client.createServiceError(
        `cannot move ${key} from ${from?.name} to ${target}. Move it by hand, or set JIRA_DONE_STATUS`,
      );
    }
    visited.add(next.to.name);
    await client.sendOnce<unknown>(
      async (afterWrite) => (afterWrite && (await readIssue()).fields.status?.name !== from?.name) || undefined,
      () => client.send({ method: "POST", path, body: { transition: { id: next.id } } }),
    );
  }
}
