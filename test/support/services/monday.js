import { buildSchema } from "graphql";
import { createVendorCheck } from "./schemas.js";
import { assertKeys, assertRequest, createReply } from "./server.js";
import { createServiceError, createTicketStore, executeGraphql, slicePage, TOKEN } from "./tickets.js";

const schema = buildSchema(`
  scalar JSON
  enum ColumnType { status, long_text, dependency }
  interface ColumnValue { id: ID!, text: String }
  type StatusValue implements ColumnValue { id: ID!, text: String, is_done: Boolean }
  type LongTextValue implements ColumnValue { id: ID!, text: String }
  type DependencyValue implements ColumnValue { id: ID!, text: String, linked_item_ids: [ID!]! }
  type Column { id: ID!, title: String!, type: ColumnType!, settings: JSON }
  type Block { content: JSON }
  type Description { blocks(limit: Int = 25, page: Int = 1): [Block] }
  type Update { id: ID!, text_body: String }
  type Item {
    id: ID!, name: String!, url: String!, state: String, description: Description
    column_values(types: [ColumnType!]): [ColumnValue!]!, updates(limit: Int = 25, page: Int = 1): [Update!]
  }
  type Page { cursor: String, items: [Item!]! }
  type Board { columns: [Column], items_page(limit: Int = 25): Page! }
  type Query {
    boards(ids: [ID!]): [Board], items(ids: [ID!], limit: Int = 25): [Item]
    next_items_page(cursor: String!, limit: Int = 25): Page!
  }
  type Mutation {
    create_update(item_id: ID, body: String!): Update
    create_item(board_id: ID!, item_name: String!, column_values: JSON): Item
    change_simple_column_value(board_id: ID!, item_id: ID, column_id: String!, value: String): Item
    change_multiple_column_values(board_id: ID!, item_id: ID, column_values: JSON!): Item
  }`);

const BOARD = "5000000000";
const getPage = (items, { limit, page }) => items.slice((page - 1) * limit, page * limit);

function decodeHtml(html) {
  assertRequest(!/<(?!br>)/.test(html), "an update is HTML, so its text must be escaped");
  return html.replaceAll("<br>", "\n").replaceAll("&lt;", "<").replaceAll("&gt;", ">").replaceAll("&amp;", "&");
}

/** Monday. The board has every kind of column that is not in `without`, and `doneLabel` means done. */
export function fakeMonday({ without = [], doneLabel = "Done" } = {}) {
  const store = createTicketStore((number) => `${7_000_000_000 + number}`);
  const labels = ["Working on it", doneLabel, "Stuck"].map((label) => ({ label, is_done: label === doneLabel }));
  const columns = [
    { id: "status", title: "Status", type: "status", settings: { labels } },
    { id: "color_1", title: "Priority", type: "status" },
    { id: "long_text_1", title: "Description", type: "long_text" },
    { id: "dependency_1", title: "Dependent On", type: "dependency" },
  ].filter(({ type }) => !without.includes(type));

  const listColumnValues = (ticket) =>
    [
      {
        __typename: "StatusValue",
        id: "status",
        text: ticket.done ? doneLabel : (ticket.status ?? ticket.labels[0]),
        is_done: ticket.done,
      },
      // A priority's label can have the colour that means done.
      { __typename: "StatusValue", id: "color_1", text: ticket.priority, is_done: Boolean(ticket.priority) },
      { __typename: "LongTextValue", id: "long_text_1", text: ticket.body },
      {
        __typename: "DependencyValue",
        id: "dependency_1",
        text: null,
        linked_item_ids: ticket.blockers.map(({ id }) => id),
      },
    ].filter(({ id }) => columns.some((column) => column.id === id));

  const serializeItem = (ticket) => ({
    id: ticket.id,
    name: ticket.title,
    url: `https://example.monday.com/boards/${BOARD}/pulses/${ticket.id}`,
    state: ticket.archived ? "archived" : "active",
    column_values: () => listColumnValues(ticket),
    description: ticket.blocks && {
      blocks: (page) =>
        getPage(ticket.blocks, page).map((insert) => ({ content: JSON.stringify({ deltaFormat: [{ insert }] }) })),
    },
    updates: (page) => getPage(ticket.comments.toReversed(), page).map((text_body) => ({ id: 1, text_body })),
  });

  function getItemsPage({ cursor, limit }) {
    assertRequest(limit <= 500, "limit must be at most 500");
    const [items, next] = slicePage(
      store.listLocalTickets().filter((ticket) => !ticket.archived),
      cursor,
      limit,
    );
    return { cursor: next, items: items.map(serializeItem) };
  }

  function readValues(json, column) {
    assertRequest(typeof json === "string", "column values are a string of JSON");
    assertKeys(JSON.parse(json), [column]);
    return JSON.parse(json)[column];
  }

  const root = {
    boards: ({ ids }) => (ids.includes(BOARD) ? [{ columns, items_page: getItemsPage }] : []),
    next_items_page: getItemsPage,
    items: ({ ids, limit }) =>
      ids
        .flatMap((id) => store.get(id) ?? [])
        .slice(0, Math.min(limit, 100))
        .map(serializeItem),
    create_update: ({ item_id, body }) => ({ id: store.get(item_id).comments.push(decodeHtml(body)) }),
    create_item({ board_id, item_name: title, column_values }) {
      const { text } = readValues(column_values, "long_text_1");
      assertRequest(board_id === BOARD && title.length <= 255 && text.length <= 2000, "bad board, name or long text");
      return serializeItem(store.add({ title, body: text }));
    },
    change_simple_column_value({ item_id, column_id, value }) {
      assertRequest(column_id === "status", "the wrong column");
      if (value !== doneLabel)
        throw createServiceError("This status label doesn't exist", {
          extensions: { code: "ColumnValueException", status_code: 200 },
        });
      return serializeItem(Object.assign(store.get(item_id), { done: true }));
    },
    change_multiple_column_values: ({ item_id, column_values }) =>
      serializeItem(
        Object.assign(store.get(item_id), {
          blockers: readValues(column_values, "dependency_1").item_ids.map(store.get),
        }),
      ),
  };

  function handleRequest(request) {
    assertRequest(request.headers["api-version"] === "2026-10", "the API version must be pinned");
    return executeGraphql(schema, root, request);
  }

  return {
    ...store,
    routes: { "POST /v2": handleRequest },
    check: createVendorCheck("monday.graphql"),
    admit: ({ headers }) =>
      headers.authorization === TOKEN ? undefined : createReply(401, { errors: ["Not Authenticated"] }),
    env: (url) => ({
      MONDAY_API_URL: `${url}/v2`,
      MONDAY_API_TOKEN: TOKEN,
      MONDAY_BOARD_ID: BOARD,
      MONDAY_STATUS_COLUMN_ID: "status",
    }),
    tokenVariable: "MONDAY_API_TOKEN",
    pageSize: 500,
    calls: { create: / Create$/, link: / Link$/, comment: / Update$/, finish: / SetStatus$/ },
  };
}
