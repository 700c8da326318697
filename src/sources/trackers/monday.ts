import { HttpClient } from "../../http/client.js";
import { ERROR_CLASSIFIERS } from "../../http/rules.js";
import { readBaseUrl, requireSettings, validateToken } from "../../http/settings.js";
import { splitIntoChunks } from "../../support/arrays.js";
import { InputError } from "../../support/errors.js";
import {
  isDone,
  type MondayBoard,
  type MondayColumn,
  type MondayItem,
  OVERFLOW_PLACEHOLDER,
  OVERFLOW_PREFIX,
  readBoard,
  splitText,
  toHtml,
  toTicket,
} from "./monday-board.js";
import * as queries from "./monday-queries.js";
import { collectPages, flatMapConcurrently } from "./requests.js";
import type { Ticket, TicketRef, TrackerApi, TrackerOptions } from "./ticket.js";

interface Page {
  cursor: string | null;
  items: MondayItem[];
}

const SETTINGS = {
  MONDAY_API_TOKEN: "a personal API token",
  MONDAY_BOARD_ID: "the board's number, from its address",
  MONDAY_STATUS_COLUMN_ID: "the ID of the column that says Done, often `status`",
};

export function connectMonday({ env, http }: TrackerOptions): TrackerApi {
  const { MONDAY_API_TOKEN: token, MONDAY_BOARD_ID: boardId } = requireSettings("Monday", env, SETTINGS);
  const client = new HttpClient(
    {
      name: "Monday",
      baseUrl: readBaseUrl(env, "MONDAY_API_URL", "https://api.monday.com/v2"),
      headers: { "api-version": "2026-10" },
      authorization: validateToken("MONDAY_API_TOKEN", token),
      credential: "MONDAY_API_TOKEN",
      rule: ERROR_CLASSIFIERS.monday,
    },
    http,
  );
  // Small plans allow only a few hundred requests per day, so listing results are cached.
  let cachedBoard: MondayBoard | undefined;
  const finished = new Set<string>();

  async function openBoard(query: string): Promise<[MondayBoard, Page]> {
    const { boards } = await client.graphql<{ boards: { columns: MondayColumn[]; items_page: Page }[] }>(query, {
      board: boardId,
    });
    cachedBoard = readBoard(boards[0]?.columns, env);
    return [cachedBoard, boards[0]?.items_page as Page];
  }
  const getBoard = async (): Promise<MondayBoard> => cachedBoard ?? (await openBoard(queries.BOARD_QUERY))[0];

  const readItems = async (query: string, ids: readonly string[], page?: number): Promise<MondayItem[]> =>
    (await client.graphql<{ items: MondayItem[] }>(query, { ids, page })).items;

  /** Paginates a list field of item `id` until a page has fewer than `size` entries. */
  const readNestedList = <T>(
    query: string,
    id: string,
    size: number,
    pick: (item?: MondayItem) => T[] | null | undefined,
  ): Promise<T[]> =>
    collectPages(
      client.follow(async (page = "1") => {
        const entries = pick((await readItems(query, [id], Number(page)))[0]) ?? [];
        return [entries, entries.length === size ? `${Number(page) + 1}` : null];
      }),
    );

  const listComments = async (id: string): Promise<string[]> =>
    (await readNestedList(queries.UPDATES_QUERY, id, queries.UPDATES_PER_PAGE, (item) => item?.updates)).map(
      (update) => update.text_body ?? "",
    );

  const addComment = (item: string, text: string): Promise<void> =>
    client.graphql(queries.CREATE_UPDATE_MUTATION, { item, body: toHtml(text) });

  const readFullDescription = async (id: string): Promise<string | undefined> =>
    (await listComments(id))
      .find((text) => text.startsWith(OVERFLOW_PREFIX))
      ?.slice(OVERFLOW_PREFIX.length)
      .trim();

  async function readTicket(item: MondayItem, board: MondayBoard): Promise<Ticket> {
    let blocks = item.description?.blocks ?? [];
    if (blocks.length === queries.INLINE_BLOCK_COUNT) {
      blocks = await readNestedList(
        queries.BLOCKS_QUERY,
        item.id,
        blocks.length,
        (pageItem) => pageItem?.description?.blocks,
      );
    }
    const ticket = toTicket(item, board, blocks);
    if (!ticket.body.includes(OVERFLOW_PLACEHOLDER)) return ticket;
    const fullDescription = await readFullDescription(item.id);
    if (!fullDescription) return { ...ticket, blocked: "Its description was never stored. Create the tasks again." };
    return { ...ticket, body: ticket.body.replace(OVERFLOW_PLACEHOLDER, () => fullDescription) };
  }

  return {
    client,
    listComments,
    addComment,
    parseId: (word) => /(?:^|\/pulses\/)(\d{5,})(?:$|[/?])/.exec(word)?.[1],

    async listOpenTickets() {
      const [board, first] = await openBoard(queries.FIRST_PAGE_QUERY);
      finished.clear();
      const pages = client.follow(async (cursor) => {
        const page = cursor
          ? (await client.graphql<{ next_items_page: Page }>(queries.NEXT_PAGE_QUERY, { cursor })).next_items_page
          : first;
        for (const item of page.items) if (isDone(item, board)) finished.add(item.id);
        const open = page.items.filter((item) => !finished.has(item.id));
        return [await flatMapConcurrently(open, async (item) => [await readTicket(item, board)]), page.cursor];
      });
      return { tickets: await collectPages(pages) };
    },

    async lookUpBlockers(ids) {
      const board = await getBoard();
      const unresolvedIds = ids.filter((id) => !finished.has(id));
      const items = await flatMapConcurrently(splitIntoChunks(unresolvedIds, 100), (group) =>
        readItems(queries.ITEMS_QUERY, group),
      );
      // On another board, any status column may indicate completion.
      const isFinished = (item: MondayItem): boolean =>
        item.column_values.some(({ id }) => id === board.status.id)
          ? isDone(item, board)
          : item.column_values.some((value) => value.is_done);
      return items.map((item) => ({
        id: item.id,
        title: item.name,
        url: item.url,
        open: item.state === "active" && !isFinished(item),
      }));
    },

    async closeTicket(item) {
      const board = await getBoard();
      const [current] = await readItems(queries.ITEMS_QUERY, [item]);
      if (current && isDone(current, board)) return;
      const variables = { board: boardId, item, column: board.status.id, label: board.doneLabel };
      await client.graphql(queries.SET_STATUS_MUTATION, variables, { repeatable: true });
    },

    async createTicket({ title, body }) {
      const [column] = (await getBoard()).texts;
      if (!column)
        throw new InputError("The Monday board has no column for a description. Add a Long Text column to it.");
      const values = JSON.stringify({ [column.id]: { text: splitText(body).column } });
      return (
        await client.graphql<{ create_item: TicketRef }>(queries.CREATE_ITEM_MUTATION, {
          board: boardId,
          name: title,
          values,
        })
      ).create_item;
    },

    async completeCreation(id, { body }) {
      const { update } = splitText(body);
      if (!update) return;
      await client.sendOnce<unknown>(
        () => readFullDescription(id),
        () => addComment(id, update),
      );
    },

    async linkBlocker(item, blocker, linked) {
      const { dependency } = await getBoard();
      if (!dependency) return;
      const values = JSON.stringify({ [dependency.id]: { item_ids: [...linked, blocker].map(Number) } });
      await client.graphql(queries.ADD_BLOCKER_MUTATION, { board: boardId, item, values }, { repeatable: true });
    },
  };
}
