import { PAGE_INFO } from "./requests.js";

const BLOCKER = "number title url state repository { nameWithOwner }";

/** GitHub allows at most 50 blockers and 100 labels per issue. */
export const buildOpenIssuesQuery = (
  withLinks: boolean,
): string => `query Open($owner: String!, $name: String!, $label: String!, $after: String) {
  repository(owner: $owner, name: $name) {
    nameWithOwner
    label(name: $label) { id }
    issues(first: 100, after: $after, states: [OPEN], labels: [$label], orderBy: { field: CREATED_AT, direction: ASC }) {
      ${PAGE_INFO}
      nodes {
        number title url body labels(first: 100) { nodes { name } }
        ${withLinks ? `blockedBy(first: 50) { nodes { ${BLOCKER} } }` : ""}
      }
    }
  }
}`;

/** The result for `locations[i]` has the alias `at<i>`. */
export function buildLookupQuery(locations: readonly { owner: string; name: string; number: number }[]): string {
  const fields = locations.map(
    ({ owner, name, number }, i) =>
      `at${i}: repository(owner: ${JSON.stringify(owner)}, name: ${JSON.stringify(name)}) {
        issueOrPullRequest(number: ${number}) { ... on Issue { title url closed } ... on PullRequest { title url closed } }
      }`,
  );
  return `query LookUp { ${fields.join("\n")} }`;
}

export const REPOSITORY_QUERY = `query Repository($owner: String!, $name: String!, $label: String!) {
  repository(owner: $owner, name: $name) { id label(name: $label) { id } }
}`;

export const ISSUE_QUERY = `query Issue($owner: String!, $name: String!, $number: Int!) {
  repository(owner: $owner, name: $name) { issue(number: $number) { id state } }
}`;

export const COMMENTS_QUERY = `query Comments($owner: String!, $name: String!, $number: Int!, $after: String) {
  repository(owner: $owner, name: $name) {
    issue(number: $number) { comments(first: 100, after: $after) { ${PAGE_INFO} nodes { body } } }
  }
}`;

export const ADD_COMMENT_MUTATION =
  "mutation Comment($input: AddCommentInput!) { result: addComment(input: $input) { clientMutationId } }";
export const CLOSE_ISSUE_MUTATION =
  "mutation Close($input: CloseIssueInput!) { result: closeIssue(input: $input) { clientMutationId } }";
export const ADD_BLOCKER_MUTATION =
  "mutation Link($input: AddBlockedByInput!) { result: addBlockedBy(input: $input) { clientMutationId } }";
export const CREATE_LABEL_MUTATION =
  "mutation Label($input: CreateLabelInput!) { result: createLabel(input: $input) { label { id } } }";
export const CREATE_ISSUE_MUTATION =
  "mutation Create($input: CreateIssueInput!) { result: createIssue(input: $input) { issue { number url } } }";
