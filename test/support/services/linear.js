import { buildSchema, getOperationAST, parse } from "graphql";
import { createVendorCheck } from "./schemas.js";
import { assertRequest, createReply } from "./server.js";
import { createConnection, createServiceError, createTicketStore, executeGraphql, TOKEN } from "./tickets.js";

const schema = buildSchema(`
  input Text { eq: String, nin: [String!], containsIgnoreCase: String }
  input Number { eq: Float }
  input TeamFilter { key: Text }
  input StateFilter { type: Text }
  input LabelFilter { name: Text }
  input IssueFilter { team: TeamFilter, state: StateFilter, number: Number, and: [IssueFilter!], or: [IssueFilter!] }
  type PageInfo { hasNextPage: Boolean!, endCursor: String }
  type State { id: ID!, name: String!, type: String!, position: Float! }
  type Label { name: String! }
  type Comment { body: String! }
  type Relation { type: String!, issue: Issue! }
  type Team { id: ID!, states(first: Int): States! }
  ${["State", "Label", "Comment", "Relation", "Team", "Issue"].map((type) => `type ${type}s { nodes: [${type}!]!, pageInfo: PageInfo! }`).join("\n")}
  type Issue {
    identifier: String!, title: String!, url: String!, description: String, priority: Float!, sortOrder: Float!
    state: State!, team: Team!, labels(first: Int, filter: LabelFilter): Labels!
    inverseRelations(first: Int, after: String): Relations!, comments(first: Int, after: String): Comments!
  }
  type Query {
    issue(id: String!): Issue!, issues(first: Int, after: String, filter: IssueFilter): Issues!
    teams(first: Int, filter: TeamFilter): Teams!
  }
  enum RelationType { blocks, related }
  input IssueCreateInput { teamId: String!, title: String, description: String, priority: Int }
  input Update { stateId: String }
  input NewComment { issueId: String, body: String }
  input NewRelation { type: RelationType!, issueId: String!, relatedIssueId: String! }
  type Payload { success: Boolean!, issue: Issue }
  type Mutation {
    issueCreate(input: IssueCreateInput!): Payload!, issueUpdate(id: String!, input: Update!): Payload!
    commentCreate(input: NewComment!): Payload!, issueRelationCreate(input: NewRelation!): Payload!
  }`);

const STATES = [
  { id: "s1", name: "Todo", type: "unstarted", position: 0 },
  { id: "s2", name: "Released", type: "completed", position: 1 },
  { id: "s3", name: "Done", type: "completed", position: 2 },
  { id: "s4", name: "Canceled", type: "canceled", position: 3 },
  { id: "s5", name: "Blocked", type: "started", position: 4 },
];
const PRIORITIES = [undefined, "critical", "high", "medium", "low"];

/** A field is 0.1 points and an object 1, times the page size of each list around it. */
function getQueryCost({ selectionSet, arguments: fieldArguments = [] }) {
  if (!selectionSet) return 0.1;
  const size = Number(fieldArguments.find(({ name }) => name.value === "first")?.value.value ?? 1);
  return 1 + size * selectionSet.selections.reduce((sum, field) => sum + getQueryCost(field), 0);
}

export function fakeLinear() {
  const store = createTicketStore((number, foreign) => `${foreign ? "OPS" : "ENG"}-${number}`);
  const getState = (ticket) => STATES.find(({ name }) => name === (ticket.status ?? (ticket.done ? "Done" : "Todo")));
  const team = { id: "team-1", states: (page) => createConnection(STATES, page, 250) };

  function requireTicket(id) {
    if (!store.get(id)) throw createServiceError("Entity not found: Issue", { extensions: { type: "invalid input" } });
    return store.get(id);
  }

  const matchesFilter = (ticket, filter) =>
    (!filter.team || ticket.id.startsWith(`${filter.team.key.eq}-`)) &&
    !filter.state?.type.nin.includes(getState(ticket).type) &&
    (!filter.number || filter.number.eq === ticket.number) &&
    (filter.and?.every((part) => matchesFilter(ticket, part)) ?? true) &&
    (filter.or?.some((part) => matchesFilter(ticket, part)) ?? true);

  const listRelations = (ticket) => [
    ...(ticket.related ?? []).map((other) => ({ type: "related", issue: () => serializeIssue(other) })),
    ...ticket.blockers.map((other) => ({ type: "blocks", issue: () => serializeIssue(other) })),
  ];

  const serializeIssue = (ticket) => ({
    identifier: ticket.id,
    title: ticket.title,
    url: `https://linear.app/example/issue/${ticket.id}/slug`,
    description: ticket.body || null,
    priority: PRIORITIES.indexOf(ticket.priority),
    sortOrder: ticket.number,
    state: getState(ticket),
    team,
    labels: (page) => {
      const matching = ticket.labels.filter((name) => name.toLowerCase().includes(page.filter.name.containsIgnoreCase));
      return createConnection(matching, page, 250, (name) => ({ name }));
    },
    inverseRelations: (page) => createConnection(listRelations(ticket), page, 250),
    comments: (page) => createConnection(ticket.comments, page, 250, (body) => ({ body })),
  });

  const root = {
    issue: ({ id }) => serializeIssue(requireTicket(id)),
    // Newest first.
    issues: (page) =>
      createConnection(
        store.tickets.filter((ticket) => matchesFilter(ticket, page.filter)).reverse(),
        page,
        250,
        serializeIssue,
      ),
    teams: (page) => createConnection(page.filter.key.eq === "ENG" ? [team] : [], page, 250),
    issueCreate({ input: { teamId, title, description, priority } }) {
      assertRequest(teamId === team.id && title.length <= 255, "bad team or title");
      return {
        success: true,
        issue: serializeIssue(store.add({ title, body: description, priority: PRIORITIES[priority] })),
      };
    },
    issueUpdate({ id, input }) {
      const { name, type } = STATES.find((state) => state.id === input.stateId);
      return { success: Boolean(Object.assign(requireTicket(id), { status: name, done: type === "completed" })) };
    },
    commentCreate: ({ input }) => ({ success: requireTicket(input.issueId).comments.push(input.body) > 0 }),
    issueRelationCreate({ input }) {
      const blocked = requireTicket(input.relatedIssueId);
      blocked.blockers = [...new Set([...blocked.blockers, requireTicket(input.issueId)])];
      return { success: input.type === "blocks" };
    },
  };

  function handleRequest(request) {
    const cost = getQueryCost(getOperationAST(parse(request.body.query)));
    assertRequest(cost <= 9500, `the query costs ${cost} points, too near the 10,000 that Linear allows`);
    return executeGraphql(schema, root, request);
  }

  const authenticationError = {
    errors: [{ message: "Authentication required", extensions: { code: "AUTHENTICATION_ERROR" } }],
  };
  return {
    ...store,
    routes: { "POST /linear": handleRequest },
    check: createVendorCheck("linear.graphql"),
    admit: ({ headers }) => (headers.authorization === TOKEN ? undefined : createReply(401, authenticationError)),
    env: (url) => ({ LINEAR_API_URL: `${url}/linear`, LINEAR_API_KEY: TOKEN, LINEAR_TEAM_KEY: "ENG" }),
    tokenVariable: "LINEAR_API_KEY",
    pageSize: 250,
    calls: { create: / Create$/, link: / Link$/, comment: / Comment$/, finish: / Finish$/ },
  };
}
