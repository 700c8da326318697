// What the fakes of the five trackers share, so that one test can run against each of them.
import { graphqlSync } from "graphql";
import { assertRequest } from "./server.js";

export const TOKEN = "made-up-tracker-token";

/** `formatId` gives a ticket's ID from its number. A `foreign` ticket is in another project, team, board or repository. */
export function createTicketStore(formatId) {
  const tickets = [];
  const byId = new Map();
  function add(fields = {}) {
    const number = tickets.length + 1;
    const defaults = { title: `Ticket ${number}`, body: "", done: false, labels: [], blockers: [], comments: [] };
    const ticket = { ...defaults, number, id: formatId(number, fields.foreign), ...fields };
    tickets.push(ticket);
    byId.set(ticket.id, ticket);
    return ticket;
  }
  return {
    tickets,
    add,
    get: (id) => byId.get(`${id}`),
    listLocalTickets: () => tickets.filter((ticket) => !ticket.foreign),
  };
}

/** A page of `items`, and the opaque cursor of the next. */
export function slicePage(items, cursor, size) {
  assertRequest(!cursor || /^at:\d+$/.test(cursor), `${cursor} is not a cursor`);
  const start = Number(cursor?.slice(3) ?? 0);
  return [items.slice(start, start + size), start + size < items.length ? `at:${start + size}` : null];
}

export function createConnection(items, { first, after }, maxPageSize, view = (item) => item) {
  assertRequest(first >= 1 && first <= maxPageSize, `first must be from 1 to ${maxPageSize}`);
  const [nodes, endCursor] = slicePage(items, after, first);
  return { nodes: nodes.map(view), pageInfo: { hasNextPage: Boolean(endCursor), endCursor: endCursor ?? "at:0" } };
}

/** An error that the real service would send too. Any other error in a resolver fails the test. */
export const createServiceError = (message, details) => Object.assign(new Error(message), { details });

/** Executes a GraphQL request, which must be valid for `schema`. */
export function executeGraphql(schema, rootValue, { body }) {
  const { data, errors } = graphqlSync({ schema, rootValue, source: body.query, variableValues: body.variables });
  for (const error of errors ?? []) assertRequest(error.originalError?.details, error.message);
  return {
    data,
    errors: errors?.map(({ message, path, originalError }) => ({ message, path, ...originalError.details })),
  };
}
