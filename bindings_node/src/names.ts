import { isMap } from "node:util/types";

import { describe, StitchJitError } from "./errors";
import { Resource } from "./resource";

export * from "./generated/names";

/** @internal An option that is misspelt or misplaced would otherwise be ignored. */
export function checkOptions(call: string, options: unknown, names: readonly string[]): void {
  if (typeof options !== "object" || options === null || Array.isArray(options)) {
    const wanted = `options such as { ${names.join(", ")} }`;
    throw new StitchJitError("type", `${call}: needs ${wanted}, but got ${describe(options)}`);
  }
  for (const name in options) {
    if (names.includes(name)) continue;
    throw new StitchJitError("value", `${call}: has no option ${name}, only ${names.join(", ")}`);
  }
}

/** @internal Refuses a wrong number of arguments, except the index and array that map adds. */
export function checkArguments(call: string, names: string, most: number, given: IArguments): void {
  const isCallback = given.length === most + 2 && Array.isArray(given[most + 1]);
  if (isCallback && typeof given[most] === "number") return;
  throw new StitchJitError("type", `${call}: takes (${names}), but got ${given.length} arguments`);
}

/** @internal Splits a Map or a plain object into its names and its values. */
export function columnsOf(call: string, named: unknown): [unknown[], unknown[]] {
  if (isMap(named)) return [[...named.keys()], [...named.values()]];
  if (Object.prototype.toString.call(named) === "[object Object]" && !(named instanceof Resource)) {
    return [Object.keys(named as object), Object.values(named as object)];
  }
  throw new StitchJitError("type", `${call}: needs values by name, but got ${describe(named)}`);
}
