import { assertKeys, assertRequest, createReply } from "../services/server.js";
import { ACCESS } from "./forge.js";
import { createSpecValidator } from "./specs.js";

const REPO = "/repos/shop/cart";
const STATES = { computing: "unknown", ended: "unknown", conflict: "dirty", behind: "behind", ready: "clean" };

function paginate(request, items, key) {
  const [size, number] = [Number(request.query.per_page ?? 30), Number(request.query.page ?? 1)];
  assertRequest(size <= 100, "per_page is over 100");
  const part = items.slice((number - 1) * size, number * size);
  const next = `${request.origin}${request.path}?${new URLSearchParams({ ...request.query, page: number + 1 })}`;
  const headers = number * size < items.length ? { link: `<${next}>; rel="next"` } : {};
  return createReply(200, key ? { total_count: items.length, [key]: part } : part, headers);
}

export function createFakeGitHub(forge, token) {
  const { rules } = forge;
  const serializePull = (pull) => ({
    number: pull.number,
    html_url: `https://host.invalid/shop/cart/pull/${pull.number}`,
    state: pull.state === "open" ? "open" : "closed",
    merged_at: pull.mergedAs ? "2026-01-01T00:00:00Z" : null,
    merge_commit_sha: pull.mergedAs ?? "f".repeat(40),
    head: { sha: forge.headOf(pull) },
  });
  const serializeComment = ({ id, author, text, review, path, line }) => ({
    id,
    body: text,
    user: { login: author, type: author.endsWith("[bot]") ? "Bot" : "User" },
    state: review,
    path,
    line,
  });
  const createCommentsRoute = (predicate) => (request) =>
    paginate(request, forge.pull(request.params.number).comments.filter(predicate).map(serializeComment));
  const listCheckRuns = (sha) => {
    const state = rules.ci(sha);
    const conclusion = { passed: "success", failed: "failure" }[state] ?? null;
    const status = conclusion ? "completed" : "in_progress";
    const run = { id: 7, name: "build", status, conclusion, app: { slug: "github-actions" }, output: {} };
    return [...(rules.moreRuns ?? []), ...(state ? [run] : [])];
  };

  const routes = {
    [`GET ${REPO}`]: () => ({ default_branch: "main", allow_squash_merge: rules.squash ?? true }),
    [`GET ${REPO}/branches/main`]: () => ({ protection: { required_status_checks: { contexts: [] } } }),
    [`GET ${REPO}/rules/branches/main`]: (request) => {
      const parameters = { required_status_checks: [{ context: "build" }] };
      return paginate(request, rules.required && rules.hasCi ? [{ type: "required_status_checks", parameters }] : []);
    },
    [`GET ${REPO}/pulls`]: (request) => {
      const { head, base, state } = request.query;
      assertRequest(head.startsWith("shop:") && state === "all", "without the owner, head filters nothing");
      return paginate(
        request,
        forge.pulls.filter((pull) => `shop:${pull.branch}` === head && pull.base === base).map(serializePull),
      );
    },
    [`POST ${REPO}/pulls`]: ({ body }) => {
      assertKeys(body, ["title", "head", "base"], ["body"]);
      const pull = forge.open({ ...body, branch: body.head });
      const errors = [{ message: "A pull request already exists" }];
      return pull ? createReply(201, serializePull(pull)) : createReply(422, { message: "Validation Failed", errors });
    },
    [`GET ${REPO}/pulls/:number`]: ({ params }) => {
      const pull = forge.pull(params.number);
      const state = STATES[forge.prospect(pull)] ?? "blocked";
      return {
        ...serializePull(pull),
        mergeable: state === "unknown" ? null : state !== "dirty",
        mergeable_state: state,
      };
    },
    [`GET ${REPO}/commits/:sha/check-runs`]: (request) =>
      paginate(request, listCheckRuns(request.params.sha), "check_runs"),
    [`GET ${REPO}/commits/:sha/status`]: (request) => paginate(request, rules.statuses ?? [], "statuses"),
    [`GET ${REPO}/actions/jobs/:job/logs`]: ({ origin }) => createReply(302, "", { location: `${origin}/signed/log` }),
    [`GET ${REPO}/issues/:number/comments`]: createCommentsRoute(({ review, path }) => !review && !path),
    [`GET ${REPO}/pulls/:number/reviews`]: createCommentsRoute(({ review }) => review),
    [`GET ${REPO}/pulls/:number/comments`]: createCommentsRoute(({ path }) => path),
    [`POST ${REPO}/issues/:number/comments`]: ({ params, body }) => {
      assertRequest(body.body.length <= 65536, "the body is too long");
      return createReply(201, serializeComment(forge.comment(forge.pull(params.number), "owner", body.body)));
    },
    [`GET ${REPO}/collaborators/:login/permission`]: ({ params }) => ({ permission: ACCESS[params.login] }),
    [`PUT ${REPO}/pulls/:number/merge`]: ({ params, body }) => {
      assertKeys(body, ["sha", "merge_method"], ["commit_title", "commit_message"]);
      const pull = forge.pull(params.number);
      if (rules.queue) return createReply(405, { message: "Changes must be made through the merge queue" });
      if (body.sha !== forge.headOf(pull)) return createReply(409, { message: "Head branch was modified." });
      if (pull.state !== "open" || forge.obstacle(pull))
        return createReply(405, { message: "Pull Request is not mergeable" });
      return { merged: true, sha: forge.merge(pull, body.commit_title).mergedAs };
    },
    [`PUT ${REPO}/pulls/:number/merge-async`]: ({ params, body }) => {
      assertRequest(body.sha === forge.headOf(forge.pull(params.number)), "the head is not pinned");
      return createReply(202, { status: "pending", details: { uuid: "u-1" } });
    },
    [`GET ${REPO}/pulls/:number/merge-async/u-1`]: ({ params }) => {
      forge.merge(forge.pull(params.number));
      return { status: "enqueued", details: { message: "Added to the merge queue" } };
    },
  };
  const authenticate = ({ headers }) =>
    headers.authorization === `Bearer ${token}` ? undefined : createReply(401, { message: "Bad credentials" });
  const storage = {
    "GET /signed/log": ({ headers }) => {
      assertRequest(!headers.authorization, "the token went to the log's server");
      return `2026-01-01T00:00:00.0Z ${rules.log}\n2026-01-01T00:00:01.0Z ##[error]Exit 1\n${"Cleaning up\n".repeat(900)}`;
    },
  };
  return [{ routes, admit: authenticate, check: createSpecValidator("api.github.com.json") }, { routes: storage }];
}
