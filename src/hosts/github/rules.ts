import { isServiceError } from "../../http/errors.js";
import { type GitHubApi, listItems } from "./api.js";

export interface GitHubRepository {
  default_branch: string;
  allow_squash_merge?: boolean;
  allow_merge_commit?: boolean;
  allow_rebase_merge?: boolean;
}

interface Rule {
  parameters?: { required_status_checks?: { context: string }[]; allowed_merge_methods?: string[] };
}

export interface BranchRules {
  requiredChecks: string[];
  method: string;
}

/** Reads the default branch's protection and rulesets. Neither endpoint requires administrator access. */
export async function readRules(api: GitHubApi, repository: GitHubRepository): Promise<BranchRules> {
  const name = encodeURIComponent(repository.default_branch);
  const [branch, rules] = await Promise.all([
    api.client.find<{ protection?: { required_status_checks?: { contexts?: string[] } } }>(
      `${api.repo}/branches/${name}`,
    ),
    // Older servers and free private repositories have no rulesets, and reject the request.
    listItems<Rule>(api, `/rules/branches/${name}`).catch((error): Rule[] => {
      if (isServiceError(error, "refused")) return [];
      throw error;
    }),
  ]);
  const enabledMethods = {
    squash: repository.allow_squash_merge,
    merge: repository.allow_merge_commit,
    rebase: repository.allow_rebase_merge,
  };
  const isAllowedByRules = (method: string): boolean =>
    rules.every(({ parameters }) => parameters?.allowed_merge_methods?.includes(method) ?? true);
  return {
    requiredChecks: [
      ...(branch?.protection?.required_status_checks?.contexts ?? []),
      ...rules.flatMap(({ parameters }) => parameters?.required_status_checks ?? []).map(({ context }) => context),
    ],
    method:
      Object.entries(enabledMethods).find(
        ([method, isEnabled]) => isEnabled !== false && isAllowedByRules(method),
      )?.[0] ?? "squash",
  };
}
