import { type ErrorKind, errorKinds } from "./generated/errors";

export type { ErrorKind };

/** What a call throws. Its message names the op and the cause. */
export class StitchJitError extends Error {
  override readonly name = "StitchJitError";

  constructor(
    readonly kind: ErrorKind,
    message: string,
    /** For the kind "io", the operating system's code. Otherwise 0. */
    readonly errno = 0,
  ) {
    super(message);
  }
}

/** @internal */
export function failureOf([code, message, errno]: unknown[]): StitchJitError {
  const kind = errorKinds[code as number] ?? "internal";
  return new StitchJitError(kind, message as string, errno as number);
}

/** @internal For a message. It runs none of the value's own code. */
export function describe(value: unknown): string {
  if (typeof value === "string") return JSON.stringify(value);
  if (typeof value === "function") return "a function";
  if (typeof value !== "object" || value === null) return String(value);
  return Array.isArray(value) ? "an array" : "an object";
}
