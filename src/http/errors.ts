/**
 * - `auth`: the credential was not accepted.
 * - `limit`: rate limited; the request had no effect.
 * - `unavailable`: no usable response, so a write may or may not have happened.
 * - `refused`: the service rejected the request.
 */
export type FailureKind = "auth" | "limit" | "unavailable" | "refused";

export interface RequestFailure {
  kind: FailureKind;
  /** The service's error message. */
  detail: string;
  /** The retry delay that the service requested, in milliseconds. */
  wait?: number;
}

/** A request that failed after all retries. Its message is one printable line with no credential in it. */
export class ServiceError extends Error {
  readonly kind: FailureKind;
  /** 0 if no response was received. */
  readonly status: number;
  readonly wait?: number;

  constructor(message: string, { kind, wait }: Pick<RequestFailure, "kind" | "wait">, status = 0) {
    super(message);
    this.kind = kind;
    this.status = status;
    this.wait = wait;
  }
}

export const isServiceError = (error: unknown, kind: FailureKind): error is ServiceError =>
  error instanceof ServiceError && error.kind === kind;
