import { HttpClient, type QueryParameters } from "../../http/client.js";
import { isServiceError } from "../../http/errors.js";
import { ERROR_CLASSIFIERS } from "../../http/rules.js";
import { readBaseUrl, requireSettings, validateToken } from "../../http/settings.js";
import { InputError } from "../../support/errors.js";
import { collectPages, flatMapConcurrently } from "./requests.js";
import type { Blocker, Ticket, TrackerApi, TrackerOptions } from "./ticket.js";

interface AsanaTask {
  gid: string;
  name: string;
  completed: boolean;
  permalink_url: string;
  notes?: string;
  resource_subtype?: string;
  num_subtasks?: number;
  tags?: { name: string }[];
  memberships?: { project?: { gid: string }; section?: { name: string } }[];
  custom_fields?: { name: string; display_value: string | null }[];
  dependencies?: { gid: string }[];
}

const SETTINGS = {
  ASANA_ACCESS_TOKEN: "a personal access token",
  ASANA_PROJECT_GID: "the project's number, from its address",
};

const SUMMARY_FIELDS = "name,completed,permalink_url";
const DETAIL_FIELDS = `${SUMMARY_FIELDS},notes,resource_subtype,num_subtasks,dependencies,tags.name,memberships.project,memberships.section.name,custom_fields.name,custom_fields.display_value`;
const NON_TASK_SUBTYPES = ["milestone", "approval", "section"];

export function connectAsana({ env, http }: TrackerOptions): TrackerApi {
  const { ASANA_ACCESS_TOKEN: token, ASANA_PROJECT_GID: project } = requireSettings("Asana", env, SETTINGS);
  if (!/^\d+$/.test(project)) throw new InputError(`ASANA_PROJECT_GID must be ${SETTINGS.ASANA_PROJECT_GID}.`);
  const client = new HttpClient(
    {
      name: "Asana",
      baseUrl: readBaseUrl(env, "ASANA_API_URL", "https://app.asana.com/api/1.0"),
      authorization: `Bearer ${validateToken("ASANA_ACCESS_TOKEN", token)}`,
      credential: "ASANA_ACCESS_TOKEN",
      rule: ERROR_CLASSIFIERS.asana,
    },
    http,
  );

  const paginate = <T>(path: string, query: QueryParameters): AsyncGenerator<T[]> =>
    client.follow(async (offset) => {
      type Page = { data: T[]; next_page?: { offset: string } | null };
      const page = await client.expect<Page>("data", { method: "GET", path, query: { ...query, limit: 100, offset } });
      return [page.data, page.next_page?.offset];
    });

  async function write<T>(method: "POST" | "PUT", path: string, data: object, repeatable = false): Promise<T> {
    return (await client.expect<{ data: T }>("data", { method, path, body: { data }, repeatable })).data;
  }

  async function toTicket({ gid, name, permalink_url, ...task }: AsanaTask): Promise<Ticket> {
    const getCustomField = (title: RegExp): string | undefined =>
      task.custom_fields?.find((custom) => title.test(custom.name))?.display_value ?? undefined;
    const section = task.memberships?.find((member) => (member.project?.gid ?? project) === project)?.section;
    const subtasks = task.num_subtasks
      ? await collectPages(paginate<AsanaTask>(`/tasks/${gid}/subtasks`, { opt_fields: SUMMARY_FIELDS }))
      : [];
    const boxes = subtasks.map((subtask) => `- [${subtask.completed ? "x" : " "}] ${subtask.name}`);
    return {
      id: gid,
      title: name,
      url: permalink_url,
      body: [task.notes, boxes.join("\n")].filter(Boolean).join("\n\n"),
      labels: [
        getCustomField(/status|progress/i) ?? "",
        section?.name ?? "",
        ...(task.tags ?? []).map((tag) => tag.name),
      ],
      priority: getCustomField(/priority/i),
      blockers: (task.dependencies ?? []).map((blocker) => ({ id: blocker.gid })),
    };
  }

  async function lookUpBlocker(id: string): Promise<Blocker[]> {
    const call = {
      method: "GET",
      path: `/tasks/${id}`,
      query: { opt_fields: SUMMARY_FIELDS },
      accept: [403, 404],
    } as const;
    const { status, body } = await client.send<{ data: AsanaTask }>(call);
    if (status === 403) return [{ id, title: "A task that this token may not see", open: true }];
    return status === 404 ? [] : [toBlocker(body.data)];
  }

  return {
    client,
    parseId: (word) => /(?:^|asana\.com\/.*\/)(\d{5,})(?:\/f)?(?:$|\?)/.exec(word)?.[1],

    async listOpenTickets() {
      const tasks = await collectPages(
        paginate<AsanaTask>(`/projects/${project}/tasks`, { completed_since: "now", opt_fields: DETAIL_FIELDS }),
      ).catch((error) => {
        throw isServiceError(error, "refused") ? new InputError(`${error.message} Check ASANA_PROJECT_GID.`) : error;
      });
      const openTasks = tasks.filter(
        (task) => !task.completed && !NON_TASK_SUBTYPES.includes(task.resource_subtype ?? ""),
      );
      return { tickets: await flatMapConcurrently(openTasks, async (task) => [await toTicket(task)]) };
    },

    // Most `ids` are completed tasks of this project, which can be listed 100 per request. Pagination stops once
    // fetching the remaining IDs individually needs no more requests than `pageCount`.
    async lookUpBlockers(ids) {
      const unknown = new Set(ids);
      const found: Blocker[] = [];
      let pageCount = 0;
      const shouldReadPage = (): boolean => unknown.size > Math.max(10, pageCount);
      for await (const page of shouldReadPage()
        ? paginate<AsanaTask>(`/projects/${project}/tasks`, { opt_fields: SUMMARY_FIELDS })
        : []) {
        found.push(...page.filter((task) => unknown.delete(task.gid)).map(toBlocker));
        pageCount++;
        if (!shouldReadPage()) break;
      }
      return [...found, ...(await flatMapConcurrently([...unknown], lookUpBlocker))];
    },

    async listComments(id) {
      const stories = await collectPages(paginate<{ text?: string }>(`/tasks/${id}/stories`, { opt_fields: "text" }));
      return stories.map((story) => story.text ?? "");
    },

    addComment: (id, text) => write("POST", `/tasks/${id}/stories`, { text }),

    closeTicket: (id) => write("PUT", `/tasks/${id}`, { completed: true }, true),

    async createTicket({ title, body }) {
      const task = await write<AsanaTask>("POST", "/tasks", { name: title, notes: body, projects: [project] });
      return { id: task.gid, url: task.permalink_url };
    },

    linkBlocker: (id, blocker) => write("POST", `/tasks/${id}/addDependencies`, { dependencies: [blocker] }, true),
  };
}

const toBlocker = (task: AsanaTask): Blocker => ({
  id: task.gid,
  title: task.name,
  url: task.permalink_url,
  open: !task.completed,
});
