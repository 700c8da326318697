/** A remote's address, with no credentials. */
export interface RemoteOrigin {
  /** Lower case, with no port. */
  hostname: string;
  /** Scheme, host and port of the web server. An SSH port is not used for it. */
  web: string;
  ssh: boolean;
  /** The percent-encoded path segments, with no `.git`. */
  path: string[];
}

const SCP_LIKE = /^(?:[^@/]+@)?([^:/]{2,}):(?!\/\/)(.*)$/;

/** Undefined for a local path, or anything else that names no server. */
export function parseOrigin(address: string): RemoteOrigin | undefined {
  const normalized = address.trim().replace(SCP_LIKE, "ssh://$1/$2");
  const url = URL.canParse(normalized) ? new URL(normalized) : undefined;
  if (!url?.hostname || url.protocol === "file:") return undefined;
  const hostname = url.hostname.toLowerCase();
  const ssh = !/^https?:$/.test(url.protocol);
  const path = splitUrlPath(url.pathname.replace(/\.git\/*$/, ""));
  return { hostname, web: ssh ? `https://${hostname}` : url.origin, ssh, path };
}

export const splitUrlPath = (pathname: string): string[] => pathname.split("/").filter(Boolean);
