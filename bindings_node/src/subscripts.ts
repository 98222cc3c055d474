import { describe, StitchJitError } from "./errors";
import { Resource } from "./resource";
import type { Tensor } from "./tensor";
import type { Integer } from "./types";

export class Range {
  constructor(
    readonly start: Integer,
    readonly stop: Integer,
    readonly step: Integer,
  ) {}
}

/** Python's start:stop:step. What is left out or null reaches to the end. */
export function range(start?: Integer | null, stop?: Integer | null, step: Integer = 1): Range {
  const last = step < 0 ? -Infinity : Infinity;
  return new Range(start ?? -last, stop ?? last, step);
}

/** The whole of as many axes as the other subscripts leave. */
export const ellipsis: unique symbol = Symbol("ellipsis");

/** One item of NumPy's x[a, b, ...]. Null is a new axis, and a tensor has integers or bools. */
export type Subscript = Integer | Range | Tensor | typeof ellipsis | null;

/** @internal Those of sj_subscript. */
export function fieldsOf(subscript: Subscript): unknown[] {
  if (typeof subscript === "number" || typeof subscript === "bigint")
    return [1, subscript, 0, 0, null];
  if (subscript instanceof Range) return [2, subscript.start, subscript.stop, subscript.step, null];
  if (subscript === null) return [3, 0, 0, 0, null];
  if (subscript === ellipsis) return [4, 0, 0, 0, null];
  if (subscript instanceof Resource) return [5, 0, 0, 0, subscript];
  throw new StitchJitError("type", `${describe(subscript)} is no subscript`);
}
