import { HttpClient } from "../../http/client.js";
import { ERROR_CLASSIFIERS } from "../../http/rules.js";
import { readBaseUrl, requireSettings, validateToken } from "../../http/settings.js";
import { splitIntoChunks } from "../../support/arrays.js";
import { InputError } from "../../support/errors.js";
import { findDoneState } from "./labels.js";
import * as queries from "./linear-queries.js";
import { flatMapConcurrently, type GraphqlConnection, memoizeAsync, readConnection } from "./requests.js";
import type { Blocker, Ticket, TrackerApi, TrackerOptions } from "./ticket.js";

interface State {
  id: string;
  name: string;
  type: string;
  position: number;
}

interface Issue {
  identifier: string;
  title: string;
  url: string;
  description?: string | null;
  priority: number;
  sortOrder: number;
  state: State;
  labels: GraphqlConnection<{ name: string }>;
  inverseRelations: GraphqlConnection<{ type: string; issue: Issue }>;
  comments: GraphqlConnection<{ body: string }>;
  team: { states: GraphqlConnection<State> };
}

const SETTINGS = { LINEAR_API_KEY: "a personal API key", LINEAR_TEAM_KEY: "the ENG of ENG-12" };

/** Indexed by Linear's priority number. 0 is no priority. */
const PRIORITIES = [undefined, "critical", "high", "medium", "low"];

export function connectLinear({ env, http }: TrackerOptions): TrackerApi {
  const settings = requireSettings("Linear", env, SETTINGS);
  const key = settings.LINEAR_TEAM_KEY.toUpperCase();
  const client = new HttpClient(
    {
      name: "Linear",
      baseUrl: readBaseUrl(env, "LINEAR_API_URL", "https://api.linear.app/graphql"),
      authorization: validateToken("LINEAR_API_KEY", settings.LINEAR_API_KEY),
      credential: "LINEAR_API_KEY",
      rule: ERROR_CLASSIFIERS.linear,
    },
    http,
  );

  const getTeamId = memoizeAsync(async () => {
    const [team] = (await client.graphql<{ teams: GraphqlConnection<{ id: string }> }>(queries.TEAM_QUERY, { key }))
      .teams.nodes;
    if (!team) throw new InputError(`Linear has no team with the key ${key} that you can see. Check LINEAR_TEAM_KEY.`);
    return team.id;
  });

  const readIssue = async (query: string, id: string, after?: string): Promise<Issue> =>
    (await client.graphql<{ issue: Issue }>(query, { id, after })).issue;

  const readIssues = async (query: string, variables: object): Promise<GraphqlConnection<Issue>> =>
    (await client.graphql<{ issues: GraphqlConnection<Issue> }>(query, variables)).issues;

  async function mutate(query: string, variables: object, repeatable = false): Promise<Issue> {
    const { result } = await client.graphql<{ result: { success: boolean; issue: Issue } }>(query, variables, {
      repeatable,
    });
    if (!result.success) throw client.createServiceError("did not accept the change");
    return result.issue;
  }

  async function toTicket(issue: Issue): Promise<Ticket> {
    const { identifier: id, title, url, inverseRelations: inlineRelations } = issue;
    const readPage = async (after?: string) => (await readIssue(queries.RELATIONS_QUERY, id, after)).inverseRelations;
    const relations =
      inlineRelations.nodes.length < queries.INLINE_RELATION_COUNT
        ? inlineRelations.nodes
        : await readConnection(client, readPage);
    return {
      id,
      title,
      url,
      body: issue.description ?? "",
      labels: [issue.state.name, ...issue.labels.nodes.map((label) => label.name)],
      priority: PRIORITIES[issue.priority],
      blockers: relations.filter(({ type }) => type === "blocks").map((relation) => toBlocker(relation.issue)),
    };
  }

  return {
    client,
    parseId: (word) => /(?:^|\/issue\/)([a-z\d]+-\d+)(?:$|[/?#])/i.exec(word)?.[1]?.toUpperCase(),

    async listOpenTickets() {
      const issues = await readConnection(client, (after) => readIssues(queries.OPEN_ISSUES_QUERY, { key, after }));
      if (issues.length === 0) await getTeamId();
      issues.sort((a, b) => a.sortOrder - b.sortOrder);
      return { tickets: await flatMapConcurrently(issues, async (issue) => [await toTicket(issue)]) };
    },

    lookUpBlockers: (ids) =>
      flatMapConcurrently(splitIntoChunks(ids, 100), async (group) => {
        const or = group
          .map((id) => id.split("-"))
          .map(([team, number]) => ({
            and: [{ team: { key: { eq: team } } }, { number: { eq: Number(number) } }],
          }));
        return (await readIssues(queries.LOOKUP_QUERY, { filter: { or } })).nodes.map(toBlocker);
      }),

    async listComments(id) {
      const comments = await readConnection(
        client,
        async (after) => (await readIssue(queries.COMMENTS_QUERY, id, after)).comments,
      );
      return comments.map((comment) => comment.body);
    },

    async addComment(id, body) {
      await mutate(queries.ADD_COMMENT_MUTATION, { id, body });
    },

    async closeTicket(id) {
      const { state, team } = await readIssue(queries.STATES_QUERY, id);
      if (queries.FINISHED_STATE_TYPES.includes(state.type)) return;
      const completed = team.states.nodes
        .filter(({ type }) => type === "completed")
        .sort((a, b) => a.position - b.position);
      const done = findDoneState(completed, ({ name }) => name);
      if (!done) throw client.createServiceError(`has no completed state for ${id}. Add one to the team's workflow`);
      await mutate(queries.COMPLETE_ISSUE_MUTATION, { id, state: done.id }, true);
    },

    async createTicket({ title, body, priority }) {
      const input = { teamId: await getTeamId(), title, description: body, priority: PRIORITIES.indexOf(priority) };
      const { identifier, url } = await mutate(queries.CREATE_ISSUE_MUTATION, { input });
      return { id: identifier, url };
    },

    async linkBlocker(blocked, blocker) {
      await mutate(queries.ADD_BLOCKER_MUTATION, { blocker, blocked }, true);
    },
  };
}

const toBlocker = ({ identifier, title, url, state }: Issue): Blocker => ({
  id: identifier,
  title,
  url,
  open: !queries.FINISHED_STATE_TYPES.includes(state.type),
});
