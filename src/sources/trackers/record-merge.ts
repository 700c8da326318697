import { ignoreRejectedRequest } from "./requests.js";
import type { TrackerApi } from "./ticket.js";

/** Comments before closing: after a crash between the two writes, the ticket is still open and is processed again. */
export async function recordMerge(
  api: TrackerApi,
  id: string,
  { commit, url }: { commit: string; url?: string },
): Promise<void> {
  const message = `Orchard merged this as ${commit}`;
  await api.client
    .sendOnce<unknown>(
      async () => (await api.listComments(id)).find((text) => text.includes(message)),
      () => api.addComment(id, url ? `${message} in ${url}` : message),
    )
    .catch(ignoreRejectedRequest);
  await api.closeTicket(id);
}
