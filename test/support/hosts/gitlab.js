import { assertKeys, assertRequest, createReply } from "../services/server.js";
import { ACCESS, getUserId, getUserName } from "./forge.js";

const PROJECT = "/api/v4/projects/shop%2Fweb%2Fcart";
const REQUESTS = `${PROJECT}/merge_requests`;
const STATUSES = {
  computing: "checking",
  ended: "not_open",
  conflict: "conflict",
  behind: "need_rebase",
  checks: "ci_must_pass",
  approval: "not_approved",
  ready: "mergeable",
};

function paginate({ query }, items) {
  const [size, number] = [Math.min(100, query.per_page ?? 20), Number(query.page ?? 1)];
  const next = number * size < items.length ? number + 1 : "";
  return createReply(200, items.slice((number - 1) * size, number * size), { "x-next-page": next });
}

export function createFakeGitLab(forge, token) {
  const { rules } = forge;
  const serializeMergeRequest = (pull) => ({
    iid: pull.number,
    id: pull.number + 5000,
    web_url: `https://host.invalid/shop/web/cart/-/merge_requests/${pull.number}`,
    state: pull.state === "open" ? "opened" : pull.state,
    sha: forge.headOf(pull),
    source_project_id: pull.fork ? 2 : 1,
    target_project_id: 1,
    merge_commit_sha: null,
    squash_commit_sha: pull.mergedAs ?? null,
  });
  const getPipeline = (sha) => {
    const status = { passed: "success", failed: "failed", pending: "running" }[rules.ci(sha)];
    return status ? { id: 7, project_id: 1, sha, status } : null;
  };
  const serializeNote = ({ id, author, text, path, line, system = false, resolved }) => ({
    id,
    body: text,
    system,
    resolved,
    author: { id: getUserId(author), username: author },
    position: path && { new_path: path, new_line: line },
  });
  const assertNoQuickAction = (text) => assertRequest(!/^\/\w/m.test(text), "a line would run as a quick action");

  const routes = {
    [`GET ${PROJECT}`]: () => ({
      default_branch: "main",
      squash_option: rules.squash === false ? "never" : "default_off",
    }),
    [`GET ${REQUESTS}`]: (request) => {
      assertKeys(request.query, ["source_branch", "target_branch", "state"], ["per_page", "page"]);
      const { source_branch, target_branch } = request.query;
      return paginate(
        request,
        forge.pulls
          .filter((pull) => pull.branch === source_branch && pull.base === target_branch)
          .map(serializeMergeRequest),
      );
    },
    [`POST ${REQUESTS}`]: ({ body }) => {
      assertKeys(body, ["source_branch", "target_branch", "title"], ["description"]);
      assertNoQuickAction(body.description);
      const pull = forge.open({
        branch: body.source_branch,
        base: body.target_branch,
        title: body.title,
        body: body.description,
      });
      return pull
        ? createReply(201, serializeMergeRequest(pull))
        : createReply(409, { message: ["Another open merge request already exists"] });
    },
    [`GET ${REQUESTS}/:iid`]: ({ params }) => {
      const pull = forge.pull(params.iid);
      return {
        ...serializeMergeRequest(pull),
        detailed_merge_status: STATUSES[forge.prospect(pull)],
        head_pipeline: rules.pipeline ?? getPipeline(forge.headOf(pull)),
        user: { can_merge: rules.canMerge ?? true },
      };
    },
    [`GET ${REQUESTS}/:iid/notes`]: (request) =>
      paginate(request, forge.pull(request.params.iid).comments.map(serializeNote)),
    [`POST ${REQUESTS}/:iid/notes`]: ({ params, body }) => {
      assertKeys(body, ["body"]);
      assertNoQuickAction(body.body);
      return createReply(201, serializeNote(forge.comment(forge.pull(params.iid), "owner", body.body)));
    },
    [`GET ${PROJECT}/members/all/:id`]: ({ params }) => {
      const access_level = { write: 30, read: 20 }[ACCESS[getUserName(params.id)]];
      return access_level ? { access_level } : createReply(404, { message: "404 Not found" });
    },
    [`PUT ${REQUESTS}/:iid/merge`]: ({ params, body }) => {
      assertKeys(body, ["sha"], ["squash", "squash_commit_message"]);
      const pull = forge.pull(params.iid);
      if (body.sha !== forge.headOf(pull))
        return createReply(409, { message: "SHA does not match HEAD of source branch" });
      if (pull.state !== "open" || forge.obstacle(pull)) return createReply(405, { message: "405 Method Not Allowed" });
      return serializeMergeRequest(forge.merge(pull, body.squash_commit_message));
    },
    "GET /api/v4/projects/1/repository/commits/:sha": ({ params }) => ({
      parent_ids: forge.git("log", "-1", "--format=%P", params.sha).split(" "),
    }),
    "GET /api/v4/projects/1/pipelines/7/jobs": (request) => paginate(request, [{ id: 8, name: "build" }]),
    "GET /api/v4/projects/1/jobs/8/trace": () => `${rules.log}\n`,
  };
  const authenticate = ({ headers }) =>
    headers.authorization === `Bearer ${token}` ? undefined : createReply(401, { message: "401 Unauthorized" });
  return [{ routes, admit: authenticate }];
}
