import { readFileSync } from "node:fs";
import { buildSchema } from "graphql";
import { assertRequest, createReply } from "./server.js";
import { createConnection, createServiceError, createTicketStore, executeGraphql, TOKEN } from "./tickets.js";

const SDL = new URL("schema.graphql", import.meta.resolve("@octokit/graphql-schema"));
let schema;

/**
 * GitHub's issues, run on GitHub's own schema. A ticket has the backlog's label unless it is `unlabelled`. An `old`
 * Enterprise Server has no dependencies.
 */
export function fakeGitHubIssues({
  repository = "shop/web",
  label = "orch",
  hasLabel = true,
  old = false,
  token = TOKEN,
} = {}) {
  schema ??= buildSchema(readFileSync(SDL, "utf8"), { assumeValid: true });
  const store = createTicketStore((number, foreign) => (foreign ? `shop/ops#${number}` : `${number}`));
  const getRepositoryName = (ticket) => (ticket.foreign ? "shop/ops" : repository);
  const listLabels = (ticket) => [
    ...(ticket.unlabelled ? [] : [label]),
    ...ticket.labels,
    ...(ticket.priority ? [`priority: ${ticket.priority}`] : []),
  ];
  const createNotFoundError = (what) => createServiceError(`Could not resolve to ${what}.`, { type: "NOT_FOUND" });
  const findByNodeId = (id) => store.tickets[id.replace("I_", "") - 1];

  const serializeIssue = (ticket) => ({
    __typename: "Issue",
    id: `I_${ticket.number}`,
    number: ticket.number,
    title: ticket.title,
    body: ticket.body,
    url: `https://github.com/${getRepositoryName(ticket)}/issues/${ticket.number}`,
    state: ticket.done ? "CLOSED" : "OPEN",
    closed: ticket.done,
    repository: { nameWithOwner: getRepositoryName(ticket) },
    labels: (page) => createConnection(listLabels(ticket), page, 100, (name) => ({ name })),
    blockedBy: (page) => createConnection(ticket.blockers, page, 100, serializeIssue),
    comments: (page) => createConnection(ticket.comments, page, 100, (body) => ({ body })),
  });

  function serializeRepository({ owner, name }) {
    const nameWithOwner = `${owner}/${name}`;
    if (![repository, "shop/ops"].includes(nameWithOwner))
      throw createNotFoundError(`a Repository with the name '${nameWithOwner}'`);
    function resolveIssue({ number }) {
      const ticket = store.tickets[number - 1];
      if (!ticket || getRepositoryName(ticket) !== nameWithOwner)
        throw createNotFoundError(`an issue with the number of ${number}`);
      return serializeIssue(ticket);
    }
    const isListed = (ticket, { states, labels }) =>
      states.includes(ticket.done ? "CLOSED" : "OPEN") && listLabels(ticket).includes(labels[0]);
    return {
      id: "R_1",
      nameWithOwner,
      issue: resolveIssue,
      issueOrPullRequest: resolveIssue,
      label: (requested) => (hasLabel && requested.name === label ? { id: "L_1" } : null),
      issues: (page) =>
        createConnection(
          store.listLocalTickets().filter((ticket) => isListed(ticket, page)),
          page,
          100,
          serializeIssue,
        ),
    };
  }

  const root = {
    repository: serializeRepository,
    createLabel({ input }) {
      assertRequest(!hasLabel && input.name === label, "the label exists, or is the wrong one");
      hasLabel = true;
      return { label: { id: "L_1" } };
    },
    createIssue({ input: { repositoryId, title, body, labelIds } }) {
      assertRequest(repositoryId === "R_1" && title.length <= 256, "bad repository or title");
      return { issue: serializeIssue(store.add({ title, body, unlabelled: !labelIds.includes("L_1") })) };
    },
    addComment: ({ input }) => ({ count: findByNodeId(input.subjectId).comments.push(input.body) }),
    closeIssue: ({ input }) => Object.assign(findByNodeId(input.issueId), { done: input.stateReason === "COMPLETED" }),
    addBlockedBy({ input }) {
      const [{ blockers }, blocker] = [findByNodeId(input.issueId), findByNodeId(input.blockingIssueId)];
      if (blockers.includes(blocker))
        throw createServiceError("Target issue has already been taken", { type: "UNPROCESSABLE" });
      return { count: blockers.push(blocker) };
    },
  };

  function handleRequest(request) {
    const unknown = old && /\w*blockedBy/i.exec(request.body.query)?.[0];
    return unknown
      ? { errors: [{ message: `Field '${unknown}' doesn't exist on this type` }] }
      : executeGraphql(schema, root, request);
  }

  return {
    ...store,
    routes: { "POST /graphql": handleRequest, "POST /api/graphql": handleRequest },
    admit: ({ headers }) =>
      headers.authorization === `Bearer ${token}` ? undefined : createReply(401, { message: "Bad credentials" }),
    env: (url) => ({ GITHUB_API_URL: url, GH_TOKEN: token, GH_REPO: repository }),
    tokenVariable: "GH_TOKEN",
    pageSize: 100,
    calls: { create: / Create$/, link: / Link$/, comment: / Comment$/, finish: / Close$/ },
  };
}
