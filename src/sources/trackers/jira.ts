import { HttpClient } from "../../http/client.js";
import { isServiceError } from "../../http/errors.js";
import { ERROR_CLASSIFIERS } from "../../http/rules.js";
import { formatBasicAuthorization, readBaseUrl, readSetting, requireSettings } from "../../http/settings.js";
import type { Priority } from "../../tasks/task.js";
import { type AdfNode, fromAdf, toAdf } from "./adf.js";
import { ISSUE_FIELDS, isOpen, isTask, type JiraIssue, toBlocker, toTicket } from "./jira-issue.js";
import { transitionIssueToDone } from "./jira-workflow.js";
import { collectPages, flatMapConcurrently } from "./requests.js";
import type { Ticket, TrackerApi, TrackerOptions } from "./ticket.js";

const SETTINGS = {
  JIRA_BASE_URL: "your site, such as https://example.atlassian.net",
  JIRA_EMAIL: "the address that you sign in with",
  JIRA_API_TOKEN: "an API token of that account",
  JIRA_PROJECT_KEY: "the ENG of ENG-12",
};

const PRIORITY_NAMES: Record<Priority, string> = { critical: "Highest", high: "High", medium: "Medium", low: "Low" };

/** Deleted issues and failed creates leave gaps among the keys. */
const MAX_KEY_GAP = 5;

export function connectJira({ env, http }: TrackerOptions): TrackerApi {
  const settings = requireSettings("Jira", env, SETTINGS);
  // Users often paste the URL of a Jira page instead of the site root.
  const url = readBaseUrl(env, "JIRA_BASE_URL").replace(/(\.atlassian\.net)\/.*|\/rest\/api\/\d$/, "$1");
  const site = { url, doneStatus: readSetting(env, "JIRA_DONE_STATUS") };
  const project = settings.JIRA_PROJECT_KEY.toUpperCase();
  const inProject = `project = ${JSON.stringify(project)}`;
  const openInProject = `${inProject} AND statusCategory != Done`;
  const client = new HttpClient(
    {
      name: "Jira",
      baseUrl: `${url}/rest/api/3`,
      authorization: formatBasicAuthorization(settings.JIRA_EMAIL, settings.JIRA_API_TOKEN),
      credential: "JIRA_EMAIL and JIRA_API_TOKEN",
      rule: ERROR_CLASSIFIERS.jira,
    },
    http,
  );
  /** Search is eventually consistent, except for up to 50 issues passed in `reconcileIssues`. */
  const writtenIssueIds: number[] = [];

  async function searchPage(query: object): Promise<{ issues: JiraIssue[]; nextPageToken?: string }> {
    const body = { fields: ISSUE_FIELDS, ...query };
    return client.expect("issues", { method: "POST", path: "/search/jql", body, repeatable: true });
  }

  function search(jql: string): Promise<Ticket[]> {
    // Jira clamps `maxResults` to its own maximum.
    const query = { jql, maxResults: 5000, reconcileIssues: writtenIssueIds.slice(-50) };
    const pages = client.follow(async (token) => {
      const { issues, nextPageToken } = await searchPage({ ...query, nextPageToken: token });
      return [issues.filter((issue) => isTask(issue, site)).map((issue) => toTicket(issue, site)), nextPageToken];
    });
    return collectPages(pages);
  }

  const findNewestIssue = async (): Promise<JiraIssue | undefined> =>
    (
      await searchPage({
        jql: `${inProject} ORDER BY key DESC`,
        maxResults: 1,
        reconcileIssues: writtenIssueIds.slice(-50),
      })
    ).issues[0];

  const readIssue = (key: string): Promise<JiraIssue | undefined> =>
    client.find(`/issue/${key}`, { fields: ISSUE_FIELDS.join() });

  /** Lists issues that are not in the search index yet. Keys are sequential, and a read by key is never stale. */
  async function listUnindexedTickets(): Promise<Ticket[]> {
    const tickets: Ticket[] = [];
    let last = Number((await findNewestIssue())?.key.split("-").at(-1) ?? 0);
    for (let number = last + 1; number <= last + MAX_KEY_GAP; number++) {
      const issue = await readIssue(`${project}-${number}`);
      if (issue) last = number;
      if (issue && isOpen(issue, site)) tickets.push(toTicket(issue, site));
    }
    return tickets;
  }

  return {
    client,
    parseId: (word) => /(?:^|\/browse\/)([a-z]\w*-\d+)(?:$|[?#])/i.exec(word)?.[1]?.toUpperCase(),

    async listOpenTickets() {
      const tickets = await search(readSetting(env, "JIRA_JQL") ?? `${openInProject} ORDER BY Rank ASC`);
      if (tickets.length > 0) return { tickets };
      // Search treats an invalid token as anonymous and returns no issues.
      await client.get("/myself");
      const warning = `Jira shows no issues at all in ${project}. Check JIRA_PROJECT_KEY, and that you may browse it.`;
      return { tickets, warning: (await findNewestIssue()) ? undefined : warning };
    },

    listCreatedTickets: async () => [...(await listUnindexedTickets()), ...(await search(openInProject))],

    lookUpBlockers: (keys) =>
      flatMapConcurrently(keys, async (id) => {
        const issue = await readIssue(id);
        return issue ? [{ ...toBlocker(issue, site), id }] : [];
      }),

    listComments: (key) =>
      collectPages(
        client.follow(async (startAt = "0") => {
          type Page = { comments: { body: AdfNode }[]; total: number };
          const { comments, total } = await client.expect<Page>("comments", {
            method: "GET",
            path: `/issue/${key}/comment`,
            query: { startAt, maxResults: 100 },
          });
          const next = Number(startAt) + comments.length;
          return [comments.map(({ body }) => fromAdf(body)), comments.length > 0 && next < total ? `${next}` : null];
        }),
      ),

    async addComment(key, text) {
      await client.send({ method: "POST", path: `/issue/${key}/comment`, body: { body: toAdf(text) } });
    },

    async closeTicket(key) {
      writtenIssueIds.push(Number((await transitionIssueToDone(client, key, site)).id));
    },

    async createTicket({ title, body, priority }) {
      const issuetype = { name: readSetting(env, "JIRA_ISSUE_TYPE") ?? "Task" };
      const fields = { project: { key: project }, issuetype, summary: title, description: toAdf(body) };
      const post = async (extraFields: object): Promise<JiraIssue> =>
        (
          await client.send<JiraIssue>({
            method: "POST",
            path: "/issue",
            body: { fields: { ...fields, ...extraFields } },
          })
        ).body;
      // A project may have no priority field, or other names for its values.
      const { id, key } = await post({ priority: { name: PRIORITY_NAMES[priority] } }).catch((error) => {
        if (isServiceError(error, "refused") && /priority/i.test(error.message)) return post({});
        throw error;
      });
      writtenIssueIds.push(Number(id));
      return { id: key, url: `${url}/browse/${key}` };
    },

    async linkBlocker(key, blocker) {
      const body = { type: { name: "Blocks" }, inwardIssue: { key: blocker }, outwardIssue: { key } };
      await client.send({ method: "POST", path: "/issueLink", body, repeatable: true });
    },
  };
}
