import { createVendorCheck } from "./schemas.js";
import { assertKeys, assertRequest, createReply } from "./server.js";
import { createTicketStore, slicePage, TOKEN } from "./tickets.js";

const EMAIL = "me@example.invalid";
const CATEGORIES = { "To Do": "new", Done: "done", "Won't Do": "done", Shipped: "done" };
const DEFAULT_TRANSITIONS = ["Won't Do", "Blocked", "In Progress", "Done"];
const BLOCKS = { name: "Blocks", inward: "is blocked by", outward: "blocks" };
const PRIORITIES = { Highest: "critical", High: "high", Medium: "medium", Low: "low" };

const getStatusName = (ticket) => ticket.status ?? (ticket.done ? "Done" : "To Do");
const serializeStatus = (name) => ({ name, statusCategory: { key: CATEGORIES[name] ?? "indeterminate" } });
const NOT_FOUND = createReply(404, {
  errorMessages: ["Issue does not exist or you do not have permission to see it."],
});

const createParagraph = (text) => ({ type: "paragraph", content: [{ type: "text", text }] });
const createDocument = (text) =>
  text && { type: "doc", version: 1, content: text.split(/\n+/).filter(Boolean).map(createParagraph) };

const INLINE = ["text", "hardBreak"];
const CHILDREN = {
  doc: ["paragraph", "heading", "taskList"],
  paragraph: INLINE,
  heading: INLINE,
  taskList: ["taskItem"],
  taskItem: INLINE,
};

/** The text of a document that Jira would accept. */
function extractText(node) {
  assertRequest(node.type !== "doc" || node.version === 1, "a document needs version 1");
  assertRequest(node.type !== "text" || node.text, "a text node may not be empty");
  assertRequest(!node.type.startsWith("task") || node.attrs.localId, "a checklist needs a localId");
  for (const child of node.content ?? [])
    assertRequest(CHILDREN[node.type].includes(child.type), `${child.type} is misplaced`);
  return node.text ?? (node.content ?? []).map(extractText).join("\n");
}

/**
 * Jira Cloud. With `lagging`, search misses what was created through the API. `workflow` maps a status to those that
 * can follow it. Without `priorities`, the project has no such field.
 */
export function fakeJira({ lagging = false, workflow, priorities = true } = {}) {
  const store = createTicketStore((number, foreign) => `${foreign ? "OPS" : "ENG"}-${number}`);
  const serializeSummary = (ticket) => ({
    key: ticket.id,
    fields: { summary: ticket.title, status: serializeStatus(getStatusName(ticket)) },
  });
  const listTransitions = (ticket) => (workflow ? (workflow[getStatusName(ticket)] ?? []) : DEFAULT_TRANSITIONS);
  const isAuthenticated = ({ headers }) => headers.authorization === `Basic ${btoa(`${EMAIL}:${TOKEN}`)}`;

  function serializeIssue(ticket, requestedFields = []) {
    const fields = {
      ...serializeSummary(ticket).fields,
      description: ticket.adf ?? (createDocument(ticket.body) || null),
      labels: ticket.labels,
      priority: { name: Object.keys(PRIORITIES).find((name) => PRIORITIES[name] === ticket.priority) ?? "Medium" },
      issuetype: { hierarchyLevel: ticket.epic ? 1 : 0 },
      issuelinks: [
        ...ticket.blockers.map((blocker) => ({ type: BLOCKS, inwardIssue: serializeSummary(blocker) })),
        ...(ticket.links ?? []),
      ],
    };
    return {
      id: `${ticket.number}`,
      key: ticket.id,
      fields: Object.fromEntries(requestedFields.map((name) => [name, fields[name]])),
    };
  }

  function search(request) {
    assertKeys(request.body, ["jql", "fields"], ["maxResults", "nextPageToken", "reconcileIssues"]);
    const { jql, fields, maxResults, nextPageToken, reconcileIssues = [] } = request.body;
    assertRequest(maxResults <= 5000 && reconcileIssues.length <= 50, "too many");
    const [, project, label, open, order] =
      /^project = "(\w+)"(?: AND labels = (\w+))?( AND statusCategory != Done)?(?: ORDER BY (Rank ASC|key DESC))?$/.exec(
        jql,
      ) ?? [];
    if (!project) return createReply(400, { errorMessages: ["Error in the JQL Query"], errors: {} });
    const found = store.tickets
      .filter((ticket) => isAuthenticated(request) && ticket.id.startsWith(`${project}-`))
      .filter((ticket) => !(open && ticket.done) && (!label || ticket.labels.includes(label)))
      .filter((ticket) => !ticket.unindexed || reconcileIssues.includes(ticket.number));
    const [page, next] = slicePage(
      order === "key DESC" ? found.reverse() : found,
      nextPageToken,
      Math.min(maxResults, 100),
    );
    return {
      issues: page.map((ticket) => serializeIssue(ticket, fields)),
      isLast: !next,
      ...(next && { nextPageToken: next }),
    };
  }

  function create({ body: { fields } }) {
    assertKeys(fields, ["project", "issuetype", "summary", "description"], ["priority"]);
    assertRequest(fields.project.key === "ENG" && /^.{1,255}$/.test(fields.summary), "bad project or summary");
    if (fields.priority && !priorities)
      return createReply(400, { errorMessages: [], errors: { priority: "Field 'priority' cannot be set." } });
    const { summary: title, description: adf } = fields;
    const ticket = store.add({
      title,
      adf,
      body: extractText(adf),
      priority: PRIORITIES[fields.priority?.name],
      unindexed: lagging,
    });
    return createReply(201, { id: `${ticket.number}`, key: ticket.id });
  }

  const createIssueHandler = (handler) => (request) =>
    store.get(request.params.key) ? handler(store.get(request.params.key), request) : NOT_FOUND;

  const routes = {
    "GET /rest/api/3/myself": () => ({ emailAddress: EMAIL }),
    "POST /rest/api/3/search/jql": search,
    "POST /rest/api/3/issue": create,
    "GET /rest/api/3/issue/:key": createIssueHandler((ticket, { query }) =>
      serializeIssue(ticket, query.fields.split(",")),
    ),
    "GET /rest/api/3/issue/:key/transitions": createIssueHandler((ticket) => ({
      transitions: listTransitions(ticket).map((name, i) => ({ id: `${i}`, name, to: serializeStatus(name) })),
    })),
    "POST /rest/api/3/issue/:key/transitions": createIssueHandler((ticket, { body }) => {
      assertRequest(!ticket.done && listTransitions(ticket)[body.transition.id], "no such transition");
      ticket.status = listTransitions(ticket)[body.transition.id];
      ticket.done = CATEGORIES[ticket.status] === "done";
    }),
    "GET /rest/api/3/issue/:key/comment": createIssueHandler(({ comments }, { query }) => ({
      comments: comments.slice(+query.startAt, +query.startAt + 50).map((text) => ({ body: createDocument(text) })),
      total: comments.length,
    })),
    "POST /rest/api/3/issue/:key/comment": createIssueHandler((ticket, { body }) =>
      createReply(201, { id: ticket.comments.push(extractText(body.body)) }),
    ),
    "POST /rest/api/3/issueLink": ({ body }) => {
      assertKeys(body, ["type", "inwardIssue", "outwardIssue"]);
      const [blocker, blocked] = [store.get(body.inwardIssue.key), store.get(body.outwardIssue.key)];
      if (!blocker || !blocked || body.type.name !== "Blocks") return NOT_FOUND;
      if (!blocked.blockers.includes(blocker)) blocked.blockers.push(blocker);
      return createReply(201);
    },
  };

  return {
    ...store,
    routes,
    check: createVendorCheck("jira.openapi.json"),
    // Search accepts anonymous requests.
    admit: (request) =>
      isAuthenticated(request) || request.path.endsWith("/jql")
        ? undefined
        : createReply(401, "Client must be authenticated"),
    env: (url) => ({ JIRA_BASE_URL: url, JIRA_EMAIL: EMAIL, JIRA_API_TOKEN: TOKEN, JIRA_PROJECT_KEY: "ENG" }),
    tokenVariable: "JIRA_API_TOKEN",
    pageSize: 100,
    calls: {
      create: /POST .*\/issue$/,
      link: "/issueLink",
      comment: /POST .*\/comment/,
      finish: /POST .*\/transitions/,
    },
  };
}
