import { formatDuration, toSingleLine, truncateText } from "../support/text.js";
import type { RequestFailure } from "./errors.js";

const CERTIFICATE_REMEDY =
  "If your organization signs its own certificates, name its authority's file in NODE_EXTRA_CA_CERTS.";

/** A failed request as one line for the user. */
export function formatRequestFailure(
  { name, credential }: { name: string; credential: string },
  authorization: string,
  request: string,
  failure: RequestFailure,
  status: number,
): string {
  const detail = truncateText(toSingleLine(maskCredential(failure.detail, authorization)), 400).replace(/\.$/, "");
  const summary = [status && `HTTP ${status}`, detail].filter(Boolean).join(": ");
  switch (failure.kind) {
    case "auth":
      return `${name} did not accept the credential (${summary}). Check ${credential}.`;
    case "limit":
      return `${name} is limiting requests (${summary}). Try again ${failure.wait ? `in ${formatDuration(failure.wait)}` : "later"}.`;
    case "unavailable":
      return `${name} gave no usable answer to ${request} (${summary}). ${/certificate/.test(detail) ? CERTIFICATE_REMEDY : "Try again later."}`;
    case "refused":
      return `${name} refused ${request} (${summary}).${status === 403 ? ` Check the access of ${credential}.` : ""}`;
  }
}

/** Some services quote the credential that they reject, as it was sent or decoded. */
function maskCredential(text: string, authorization: string): string {
  const token = authorization.replace(/^\w+ /, "");
  const password =
    authorization.startsWith("Basic ") &&
    Buffer.from(token, "base64")
      .toString()
      .replace(/^[^:]*:/, "");
  return [token, password].reduce<string>(
    (masked, secret) => (secret ? masked.replaceAll(secret, "[secret]") : masked),
    text,
  );
}
