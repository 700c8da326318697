import { join } from "node:path";
import type { Repo } from "./repo.js";

/** `repo` with a separate store, lock and lanes for `channel`, so that it can run concurrently with the main batch. */
export const withNamespace = (repo: Repo, channel?: string): Repo =>
  channel ? { ...repo, store: join(repo.commonDir, "orch", "channels", channel.replace(/[^\w.-]+/g, "-")) } : repo;
