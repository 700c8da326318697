import { readSetting } from "../../http/settings.js";
import { InputError } from "../../support/errors.js";
import type { TrackerOptions } from "./ticket.js";

export interface IssueRepository {
  host: string;
  owner: string;
  name: string;
}

/** Resolves the backlog's repository from GH_REPO, as `gh` does, or else from `origin`. */
export async function findRepository({ env, origin }: TrackerOptions): Promise<IssueRepository> {
  const configuredName = readSetting(env, "GH_REPO");
  if (configuredName) {
    const [, host = readSetting(env, "GH_HOST") ?? "github.com", owner, name] =
      REPOSITORY_NAME.exec(configuredName) ?? [];
    if (owner && name) return { host, owner, name };
    throw new InputError("GH_REPO must be OWNER/NAME, or HOST/OWNER/NAME.");
  }
  const site = await origin?.().catch((error) => (error instanceof InputError ? undefined : Promise.reject(error)));
  if (site?.kind === "github" && site.host && site.owner && site.repo)
    return { host: site.host, owner: site.owner, name: site.repo };
  throw new InputError(
    "origin is not known to be on GitHub. Set GH_REPO to the OWNER/NAME whose issues are the tasks, or GH_HOST to your Enterprise server.",
  );
}

const REPOSITORY_NAME = /^(?:https:\/\/)?(?:([\w.:-]+)\/)?([\w.-]+)\/([\w.-]+?)(?:\.git)?\/?$/;

const REFERENCE =
  /^(?:#|https?:\/\/[^/]+\/([\w.-]+\/[\w.-]+)\/(?:issues|pull)\/|([\w.-]+\/[\w.-]+)#)(\d{1,9})(?:$|[#/?])/;

/** "12" for an issue of `defaultRepository`, "owner/name#12" for any other. */
export function parseIssueId(word: string, defaultRepository: string): string | undefined {
  const [, urlRepository, referenceRepository, number] = REFERENCE.exec(word) ?? [];
  const repository = (urlRepository ?? referenceRepository ?? defaultRepository).toLowerCase();
  return number && (repository === defaultRepository.toLowerCase() ? number : `${repository}#${number}`);
}

export function getIssueLocation(
  id: string,
  defaultRepository: IssueRepository,
): { owner: string; name: string; number: number } {
  const [number, name = defaultRepository.name, owner = defaultRepository.owner] = id.split(/[/#]/).reverse();
  return { owner, name, number: Number(number) };
}
