import { type Batch, PULL_REQUESTS_LABEL } from "../journal/state.js";

export const usesPullRequests = (batch: Batch): boolean => batch.landing === "pull-request";

/** The batch's branch for display. A batch that lands through pull requests has no single branch. */
export const formatBranch = (batch: Batch): string => (usesPullRequests(batch) ? PULL_REQUESTS_LABEL : batch.branch);
