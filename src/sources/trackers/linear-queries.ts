import { PAGE_INFO } from "./requests.js";

export const FINISHED_STATE_TYPES = ["completed", "canceled", "duplicate"];

/**
 * A query may cost 10,000 points: 1 per object and 0.1 per field, multiplied by each enclosing list's size. This
 * relation count fits the largest page. An issue that reaches it needs a separate query.
 */
export const INLINE_RELATION_COUNT = 7;

const BLOCKER = "identifier title url state { type }";

export const OPEN_ISSUES_QUERY = `query Open($key: String!, $after: String) {
  issues(first: 250, after: $after, filter: { team: { key: { eq: $key } }, state: { type: { nin: ${JSON.stringify(FINISHED_STATE_TYPES)} } } }) {
    ${PAGE_INFO}
    nodes {
      identifier title url description priority sortOrder state { name }
      labels(first: 3, filter: { name: { containsIgnoreCase: "blocked" } }) { nodes { name } }
      inverseRelations(first: ${INLINE_RELATION_COUNT}) { nodes { type issue { ${BLOCKER} } } }
    }
  }
}`;

export const RELATIONS_QUERY = `query Relations($id: String!, $after: String) {
  issue(id: $id) { inverseRelations(first: 100, after: $after) { ${PAGE_INFO} nodes { type issue { ${BLOCKER} } } } }
}`;

export const LOOKUP_QUERY = `query LookUp($filter: IssueFilter) { issues(first: 100, filter: $filter) { nodes { ${BLOCKER} } } }`;

export const TEAM_QUERY =
  "query Team($key: String!) { teams(first: 1, filter: { key: { eq: $key } }) { nodes { id } } }";

export const COMMENTS_QUERY = `query Comments($id: String!, $after: String) {
  issue(id: $id) { comments(first: 250, after: $after) { ${PAGE_INFO} nodes { body } } }
}`;

export const STATES_QUERY = `query States($id: String!) {
  issue(id: $id) { state { type } team { states(first: 250) { nodes { id name type position } } } }
}`;

export const ADD_COMMENT_MUTATION = `mutation Comment($id: String!, $body: String!) {
  result: commentCreate(input: { issueId: $id, body: $body }) { success }
}`;

export const COMPLETE_ISSUE_MUTATION = `mutation Finish($id: String!, $state: String!) {
  result: issueUpdate(id: $id, input: { stateId: $state }) { success }
}`;

export const CREATE_ISSUE_MUTATION = `mutation Create($input: IssueCreateInput!) {
  result: issueCreate(input: $input) { success issue { identifier url } }
}`;

export const ADD_BLOCKER_MUTATION = `mutation Link($blocker: String!, $blocked: String!) {
  result: issueRelationCreate(input: { type: blocks, issueId: $blocker, relatedIssueId: $blocked }) { success }
}`;
