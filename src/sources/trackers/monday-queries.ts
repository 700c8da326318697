/** The number of description blocks fetched with an item. An item that reaches it needs a separate query. */
export const INLINE_BLOCK_COUNT = 50;

const COLUMNS = "columns { id title type settings }";
const VALUES = `column_values(types: [status, long_text, dependency]) {
  id text ... on StatusValue { is_done } ... on DependencyValue { linked_item_ids }
}`;
const PAGE = `cursor items { id name url ${VALUES} description { blocks(limit: ${INLINE_BLOCK_COUNT}) { content } } }`;

export const FIRST_PAGE_QUERY = `query First($board: ID!) { boards(ids: [$board]) { ${COLUMNS} items_page(limit: 500) { ${PAGE} } } }`;

export const NEXT_PAGE_QUERY = `query Next($cursor: String!) { next_items_page(cursor: $cursor, limit: 500) { ${PAGE} } }`;

export const BOARD_QUERY = `query Board($board: ID!) { boards(ids: [$board]) { ${COLUMNS} } }`;

export const ITEMS_QUERY = `query Items($ids: [ID!]) { items(ids: $ids, limit: 100) { id name url state ${VALUES} } }`;

export const BLOCKS_QUERY = `query Blocks($ids: [ID!], $page: Int) {
  items(ids: $ids) { description { blocks(limit: ${INLINE_BLOCK_COUNT}, page: $page) { content } } }
}`;

export const UPDATES_PER_PAGE = 100;

export const UPDATES_QUERY = `query Updates($ids: [ID!], $page: Int) {
  items(ids: $ids) { updates(limit: ${UPDATES_PER_PAGE}, page: $page) { text_body } }
}`;

export const CREATE_UPDATE_MUTATION =
  "mutation Update($item: ID!, $body: String!) { create_update(item_id: $item, body: $body) { id } }";

export const SET_STATUS_MUTATION = `mutation SetStatus($board: ID!, $item: ID!, $column: String!, $label: String!) {
  change_simple_column_value(board_id: $board, item_id: $item, column_id: $column, value: $label) { id }
}`;

export const CREATE_ITEM_MUTATION = `mutation Create($board: ID!, $name: String!, $values: JSON) {
  create_item(board_id: $board, item_name: $name, column_values: $values) { id url }
}`;

export const ADD_BLOCKER_MUTATION = `mutation Link($board: ID!, $item: ID!, $values: JSON!) {
  change_multiple_column_values(board_id: $board, item_id: $item, column_values: $values) { id }
}`;
