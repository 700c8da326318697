import { assertKeys, assertRequest, createReply } from "../services/server.js";
import { ACCESS } from "./forge.js";
import { createSpecValidator } from "./specs.js";

const PROJECT = "/shop/Web%20Store/_apis";
const REPO = `${PROJECT}/git/repositories/cart`;
const PULLS = `${REPO}/pullrequests`;
const BUILD = { id: "0609b952-1397-4640-95ec-e00a01b2c241", displayName: "Build" };
const REVIEWERS = { id: "fa4e907d-c16b-4a4c-9dfa-4906e5d171dd", displayName: "Minimum number of reviewers" };
const STRATEGY = { id: "fa4e907d-c16b-4a4c-9dfa-4916e5d171ab", displayName: "Require a merge strategy" };

const wrapList = (value) => ({ count: value.length, value });
const paginate = ({ $skip = 0, $top = 101 }, items) =>
  wrapList(items.slice(Number($skip), Number($skip) + Number($top)));
const parseBranchName = (ref) => /^refs\/heads\/(.+)/.exec(ref)[1];

export function createFakeAzure(forge, token) {
  const { rules } = forge;
  const serializePull = (pull) => ({
    pullRequestId: pull.number,
    status: { open: "active", merged: "completed", closed: "abandoned" }[pull.state],
    createdBy: { id: "owner" },
    reviewers: pull.reviewers ?? [],
    mergeFailureMessage: pull.failure,
    lastMergeSourceCommit: { commitId: forge.headOf(pull) },
    lastMergeCommit: { commitId: pull.mergedAs ?? "f".repeat(40) },
  });
  const serializeThread = ({ id, author, text, path, line, system, resolved }) => ({
    id,
    status: resolved ? "fixed" : "active",
    threadContext: path && { filePath: `/${path}`, rightFileStart: { line } },
    comments: [
      { id: 1, content: text, commentType: system ? "system" : "text", author: { id: author, displayName: author } },
    ],
  });
  const listPolicyEvaluations = (pull) => {
    const head = forge.headOf(pull);
    const build = { passed: "approved", failed: "rejected", pending: "running" }[rules.ci(head)];
    const context = { buildId: 7, lastMergeSourceCommitId: head, isExpired: forge.obstacle(pull) === "behind" };
    const settings = { displayName: "build" };
    const noSquash = { isBlocking: true, type: STRATEGY, settings: { allowNoFastForward: true } };
    return [
      build && { status: build, context, configuration: { isBlocking: rules.required, type: BUILD, settings } },
      rules.approval && {
        status: pull.approved ? "approved" : "queued",
        configuration: { isBlocking: true, type: REVIEWERS },
      },
      rules.squash === false && { status: "rejected", configuration: noSquash },
    ].filter(Boolean);
  };

  const routes = {
    [`GET ${PULLS}`]: ({ query }) => {
      const [branch, base] = ["source", "target"].map((end) => parseBranchName(query[`searchCriteria.${end}RefName`]));
      assertRequest(query["searchCriteria.status"] === "all", "only active pull requests would be listed");
      return paginate(
        query,
        forge.pulls.filter((pull) => pull.branch === branch && pull.base === base).map(serializePull),
      );
    },
    [`POST ${PULLS}`]: ({ body }) => {
      assertKeys(body, ["sourceRefName", "targetRefName", "title"], ["description"]);
      assertRequest(body.description.length <= 4000, "the description is too long");
      const [branch, base] = [body.sourceRefName, body.targetRefName].map(parseBranchName);
      const pull = forge.open({ branch, base, title: body.title, body: body.description });
      return pull
        ? createReply(201, serializePull(pull))
        : createReply(409, { message: "TF401179: An active pull request already exists." });
    },
    [`GET ${PULLS}/:id`]: ({ params }) => {
      const pull = forge.pull(params.id);
      // Completion is queued, and happens by the next poll.
      if (pull.completing && rules.mergeFailure) pull.failure = rules.mergeFailure;
      else if (pull.completing) forge.merge(pull, pull.completing);
      pull.completing = undefined;
      const mergeStatus = { computing: "queued", conflict: "conflicts" }[forge.prospect(pull)] ?? "succeeded";
      return { ...serializePull(pull), mergeStatus };
    },
    [`PATCH ${PULLS}/:id`]: ({ params, body }) => {
      assertKeys(body, ["status", "lastMergeSourceCommit", "completionOptions"]);
      assertKeys(body.completionOptions, ["mergeStrategy"], ["mergeCommitMessage"]);
      const pull = forge.pull(params.id);
      if (body.lastMergeSourceCommit.commitId !== forge.headOf(pull)) return createReply(409, { message: "TF401192" });
      if (pull.state !== "open" || forge.obstacle(pull)) return createReply(403, { message: "A policy is not met." });
      pull.completing = body.completionOptions.mergeCommitMessage;
      return serializePull(pull);
    },
    [`GET ${PULLS}/:id/statuses`]: () => wrapList(rules.statuses ?? []),
    [`GET ${PULLS}/:id/threads`]: ({ params }) => wrapList(forge.pull(params.id).comments.map(serializeThread)),
    [`POST ${PULLS}/:id/threads`]: ({ params, body }) =>
      serializeThread(
        forge.comment(forge.pull(params.id), "owner", body.comments[0].content, { resolved: body.status === "closed" }),
      ),
    [`GET ${PROJECT}/policy/evaluations`]: ({ query }) => {
      assertRequest(query["api-version"].endsWith("-preview.1"), "this API is in preview");
      const [, id] = /^vstfs:\/\/\/CodeReview\/CodeReviewId\/project-1\/(\d+)$/.exec(query.artifactId);
      return paginate(query, listPolicyEvaluations(forge.pull(id)));
    },
  };
  const unvalidatedRoutes = {
    [`GET ${REPO}`]: () => ({ id: "repo-1", defaultBranch: "refs/heads/main", project: { id: "project-1" } }),
    [`GET ${PULLS}/:id/iterations`]: () =>
      wrapList([1, 2].map((id) => ({ id, createdDate: `2026-01-0${id}T00:00:00Z` }))),
    [`GET ${PROJECT}/build/builds/7/timeline`]: () => ({
      records: ["Job", "Task"].map((type, id) => ({ type, result: "failed", log: { id } })),
    }),
    [`GET ${PROJECT}/build/builds/7/logs/1`]: () => wrapList([rules.log]),
    "GET /shop/_apis/identities": ({ query }) => wrapList([{ descriptor: `claims;${query.identityIds}` }]),
    "GET /shop/_apis/accesscontrollists/:namespace": ({ query }) => {
      assertRequest(
        query.token === "repoV2/project-1/repo-1" && query.includeExtendedInfo,
        "inherited access would be missed",
      );
      const effectiveAllow = { write: 16502, read: 16386 }[ACCESS[query.descriptors.split(";")[1]]];
      return wrapList([{ acesDictionary: { [query.descriptors]: { allow: 0, extendedInfo: { effectiveAllow } } } }]);
    },
  };
  const authenticate = ({ headers, query }) => {
    assertRequest(query["api-version"], "api-version is missing");
    return headers.authorization === `Basic ${btoa(`:${token}`)}`
      ? undefined
      : createReply(203, "<html>Sign in</html>");
  };
  return [
    { routes, admit: authenticate, check: createSpecValidator("azure-git.swagger.json", "azure-policy.swagger.json") },
    { routes: unvalidatedRoutes, admit: authenticate },
  ];
}
