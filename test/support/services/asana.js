import { createVendorCheck } from "./schemas.js";
import { assertKeys, assertRequest, createReply } from "./server.js";
import { createTicketStore, slicePage, TOKEN } from "./tickets.js";

const PROJECT = "1200000000000000";
const createErrorReply = (status, message) => createReply(status, { errors: [{ message }] });

/** Asana. On a `free` plan there are no dependencies. */
export function fakeAsana({ free = false } = {}) {
  const store = createTicketStore((number) => `121${`${number}`.padStart(13, "0")}`);

  const getAllFields = (ticket) => ({
    name: ticket.title,
    notes: ticket.body,
    completed: ticket.done,
    permalink_url: `https://app.asana.com/0/${PROJECT}/${ticket.id}`,
    resource_subtype: ticket.subtype ?? "default_task",
    num_subtasks: ticket.subtasks?.length ?? 0,
    tags: ticket.labels?.map((name) => ({ name })),
    memberships: [{ project: { gid: PROJECT }, section: { name: ticket.status ?? "To do" } }],
    custom_fields: [{ name: "Priority", display_value: ticket.priority ?? null }],
    dependencies: ticket.blockers?.map(({ id }) => ({ gid: id })),
    text: ticket.text,
  });

  function serializeTask(ticket, { opt_fields = "name,permalink_url" }) {
    const all = getAllFields(ticket);
    const requestedFields = opt_fields.split(",").map((field) => field.split(".")[0]);
    for (const field of requestedFields) assertRequest(field in all, `${field} is not a field`);
    return { gid: ticket.id, ...Object.fromEntries(requestedFields.map((field) => [field, all[field]])) };
  }

  function listPage(items, query) {
    assertKeys(query, ["limit", "opt_fields"], ["offset", "completed_since"]);
    assertRequest(query.limit >= 1 && query.limit <= 100, "limit must be from 1 to 100");
    const [page, offset] = slicePage(items, query.offset, +query.limit);
    return { data: page.map((item) => serializeTask(item, query)), next_page: offset && { offset } };
  }

  const createTaskHandler = (handler) => (request) => {
    const ticket = store.get(request.params.gid);
    if (request.body) assertKeys(request.body, ["data"]);
    if (ticket?.hidden) return createErrorReply(403, "You do not have access to this task.");
    return ticket ? handler(ticket, request.body?.data, request.query) : createErrorReply(404, "task: Unknown object");
  };

  const routes = {
    "GET /projects/:gid/tasks": ({ params, query }) =>
      params.gid === PROJECT
        ? listPage(
            store.listLocalTickets().filter((ticket) => !(ticket.done && query.completed_since === "now")),
            query,
          )
        : createErrorReply(404, "project: Unknown object"),
    "POST /tasks": ({ body: { data }, query }) => {
      assertKeys(data, ["name", "notes", "projects"]);
      assertRequest(`${data.projects}` === PROJECT, "the wrong project");
      return createReply(201, { data: serializeTask(store.add({ title: data.name, body: data.notes }), query) });
    },
    "GET /tasks/:gid": createTaskHandler((ticket, _data, query) => ({ data: serializeTask(ticket, query) })),
    "PUT /tasks/:gid": createTaskHandler((ticket, data, query) => {
      assertKeys(data, ["completed"]);
      return { data: serializeTask(Object.assign(ticket, { done: data.completed }), query) };
    }),
    "GET /tasks/:gid/subtasks": createTaskHandler((ticket, _data, query) => listPage(ticket.subtasks, query)),
    "GET /tasks/:gid/stories": createTaskHandler((ticket, _data, query) =>
      listPage(
        ticket.comments.map((text) => ({ text })),
        query,
      ),
    ),
    "POST /tasks/:gid/stories": createTaskHandler((ticket, data) => {
      assertKeys(data, ["text"]);
      return createReply(201, { data: { gid: `${ticket.comments.push(data.text)}` } });
    }),
    "POST /tasks/:gid/addDependencies": createTaskHandler((ticket, data) => {
      assertKeys(data, ["dependencies"]);
      if (free) return createErrorReply(402, "Dependencies are only available to premium users.");
      ticket.blockers = [...new Set([...ticket.blockers, ...data.dependencies.map(store.get)])];
      return { data: {} };
    }),
  };

  return {
    ...store,
    routes,
    check: createVendorCheck("asana.openapi.json"),
    admit: ({ headers }) =>
      headers.authorization === `Bearer ${TOKEN}` ? undefined : createErrorReply(401, "Not Authorized"),
    env: (url) => ({ ASANA_API_URL: url, ASANA_ACCESS_TOKEN: TOKEN, ASANA_PROJECT_GID: PROJECT }),
    tokenVariable: "ASANA_ACCESS_TOKEN",
    pageSize: 100,
    calls: { create: /POST \/tasks$/, link: "/addDependencies", comment: /POST .*\/stories/, finish: "PUT /tasks" },
  };
}
