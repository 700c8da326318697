import { isServiceError } from "../../http/errors.js";
import { openGitHub } from "../../http/github.js";
import { splitIntoChunks } from "../../support/arrays.js";
import * as queries from "./github-queries.js";
import { findRepository, getIssueLocation, parseIssueId } from "./github-repository.js";
import { flatMapConcurrently, type GraphqlConnection, memoizeAsync, readConnection } from "./requests.js";
import type { Blocker, Ticket, TrackerApi, TrackerOptions } from "./ticket.js";

interface Issue {
  id: string;
  number: number;
  title: string;
  url: string;
  body: string;
  state: string;
  closed: boolean;
  repository: { nameWithOwner: string };
  labels: GraphqlConnection<{ name: string }> | null;
  blockedBy?: GraphqlConnection<Issue | null>;
  comments: GraphqlConnection<{ body: string }>;
}

interface Repository {
  id: string;
  nameWithOwner: string;
  label: { id: string } | null;
  issue: Issue;
  issues: GraphqlConnection<Issue>;
  issueOrPullRequest: Issue | null;
}

export async function connectGitHub(options: TrackerOptions): Promise<TrackerApi> {
  const { env, label = "orch" } = options;
  const defaultRepository = await findRepository(options);
  const { owner, name } = defaultRepository;
  const { client, graphqlUrl: path } = await openGitHub(env, defaultRepository.host, options.http);
  /** A renamed repository accepts requests under its old name, but responses use the new name. */
  let repositoryName = `${owner}/${name}`;

  const readRepository = async (query: string, variables: object): Promise<Repository> =>
    (await client.graphql<{ repository: Repository }>(query, { owner, name, ...variables }, { path })).repository;

  const readIssue = async (id: string): Promise<Issue> =>
    (await readRepository(queries.ISSUE_QUERY, getIssueLocation(id, defaultRepository))).issue;

  const mutate = async <T>(query: string, input: object, repeatable = false): Promise<T> =>
    (await client.graphql<{ result: T }>(query, { input }, { path, repeatable })).result;

  /** The repository and label IDs for new issues. Creates the label if it does not exist. */
  const getIssueDestination = memoizeAsync(async () => {
    const { id: repositoryId, label: existing } = await readRepository(queries.REPOSITORY_QUERY, { label });
    const { id } = await client.sendOnce(
      async (afterWrite) =>
        (afterWrite ? (await readRepository(queries.REPOSITORY_QUERY, { label })).label : existing) ?? undefined,
      async () =>
        (
          await mutate<{ label: { id: string } }>(queries.CREATE_LABEL_MUTATION, {
            repositoryId,
            name: label,
            color: "2da44e",
          })
        ).label,
    );
    return { repositoryId, labelIds: [id] };
  });

  async function listIssues(withLinks: boolean): ReturnType<TrackerApi["listOpenTickets"]> {
    let warning: string | undefined;
    const issues = await readConnection(client, async (after) => {
      const repository = await readRepository(queries.buildOpenIssuesQuery(withLinks), { label, after });
      repositoryName = repository.nameWithOwner;
      if (!repository.label)
        warning = `${repositoryName} has no label "${label}". Put it on the issues to work on, or choose another with --tag.`;
      return repository.issues;
    });
    return { tickets: issues.map((issue) => toTicket(issue, repositoryName)), warning };
  }

  async function lookUpBlockers(ids: readonly string[]): Promise<Blocker[]> {
    type Reply = { data?: Record<string, Repository | null>; errors?: { type?: string; message: string }[] };
    const body = { query: queries.buildLookupQuery(ids.map((id) => getIssueLocation(id, defaultRepository))) };
    const { data, errors } = (await client.send<Reply>({ method: "POST", path, body, repeatable: true, accept: [200] }))
      .body;
    const fatalError = errors?.find(({ type }) => type !== "NOT_FOUND" && type !== "FORBIDDEN");
    if (fatalError || !data) throw client.createServiceError(`could not look up blockers: ${fatalError?.message}`);
    return ids.flatMap((id, i): Blocker[] => {
      const issue = data[`at${i}`]?.issueOrPullRequest;
      if (issue) return [{ id, title: issue.title, url: issue.url, open: !issue.closed }];
      return id.includes("#") ? [{ id, title: "An issue that this token may not see", open: true }] : [];
    });
  }

  return {
    client,
    parseId: (word) => parseIssueId(word, repositoryName),
    formatReference: (id) => (id.includes("#") ? id : `#${id}`),

    // Older Enterprise Servers have no issue dependencies.
    listOpenTickets: () =>
      listIssues(true).catch((error) => {
        if (isServiceError(error, "refused") && error.message.includes("blockedBy")) return listIssues(false);
        throw error;
      }),

    lookUpBlockers: (ids) => flatMapConcurrently(splitIntoChunks(ids, 100), lookUpBlockers),

    async listComments(id) {
      const comments = await readConnection(
        client,
        async (after) =>
          (await readRepository(queries.COMMENTS_QUERY, { ...getIssueLocation(id, defaultRepository), after })).issue
            .comments,
      );
      return comments.map((comment) => comment.body);
    },

    addComment: async (id, body) => mutate(queries.ADD_COMMENT_MUTATION, { subjectId: (await readIssue(id)).id, body }),

    async closeTicket(id) {
      const issue = await readIssue(id);
      if (issue.state === "OPEN")
        await mutate(queries.CLOSE_ISSUE_MUTATION, { issueId: issue.id, stateReason: "COMPLETED" }, true);
    },

    async createTicket({ title, body }) {
      const { issue } = await mutate<{ issue: Issue }>(queries.CREATE_ISSUE_MUTATION, {
        ...(await getIssueDestination()),
        title,
        body,
      });
      return { id: `${issue.number}`, url: issue.url };
    },

    async linkBlocker(id, blocker) {
      const [blocked, blocking] = [await readIssue(id), await readIssue(blocker)];
      await mutate(queries.ADD_BLOCKER_MUTATION, { issueId: blocked.id, blockingIssueId: blocking.id }, true);
    },
  };
}

function toTicket({ number, title, url, body, labels, blockedBy }: Issue, defaultRepository: string): Ticket {
  const blockers = (blockedBy?.nodes ?? []).flatMap((blocker) => {
    const id = blocker && parseIssueId(`${blocker.repository.nameWithOwner}#${blocker.number}`, defaultRepository);
    return id ? { id, title: blocker.title, url: blocker.url, open: blocker.state === "OPEN" } : [];
  });
  return { id: `${number}`, title, url, body, labels: labels?.nodes.map((label) => label.name) ?? [], blockers };
}
