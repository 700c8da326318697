import { useLayoutEffect, useState } from "preact/hooks";
import type { ActionName, ActionReply } from "../../src/reports/view-model.js";
import { getErrorMessage } from "../../src/support/errors.js";

async function fetchJson<Data>(url: string, init?: RequestInit): Promise<Data> {
  const response = await fetch(url, init).catch(() => {
    throw new Error("The dashboard is not responding. Is orch dashboard still running?");
  });
  const body = await response.json();
  if (!response.ok) throw new Error(body.error);
  return body;
}

export const fetchQuery = <Data>(name: string, params: Record<string, string>): Promise<Data> =>
  fetchJson(`/api/${name}?${new URLSearchParams(params)}`);

export const postAction = (name: ActionName, args: object, confirmed: string[]): Promise<ActionReply> =>
  fetchJson(`/actions/${name}`, { method: "POST", body: JSON.stringify({ args, confirmed }) });

export interface QueryResult<Data> {
  data?: Data;
  error?: string;
}

/** Refetches when `version` changes, without waiting for a frame. Returns the previous result until then. */
export function useQuery<Data>(name: string, params: Record<string, string>, version?: unknown): QueryResult<Data> {
  const [result, setResult] = useState<QueryResult<Data> & { key?: string }>({});
  const key = JSON.stringify([name, params]);
  useLayoutEffect(() => {
    let isCurrent = true;
    fetchQuery<Data>(name, params).then(
      (data) => isCurrent && setResult({ key, data }),
      (error) => isCurrent && setResult({ key, error: getErrorMessage(error) }),
    );
    return () => {
      isCurrent = false;
    };
  }, [key, version]);
  return result.key === key ? result : {};
}
