import { isAsyncFunction } from "node:util/types";

import { StitchJitError } from "./errors";
import { find, run } from "./message";
import { Owner, Resource, track } from "./resource";
import { scope, Tensor } from "./tensor";

const CLOSE = find("close");
const KEEP = find("keep");

/** Those in nested arrays, maps, sets and objects. It does not look inside them. */
function search<T>(tree: unknown, isWanted: (node: unknown) => node is T): T[] {
  const found: T[] = [];
  const seen = new Set([tree]);
  for (const node of seen) {
    if (isWanted(node)) {
      found.push(node);
    } else if (typeof node === "object" && node !== null && !ArrayBuffer.isView(node)) {
      const items =
        node instanceof Map || node instanceof Set ? node.values() : Object.values(node);
      for (const item of items) if (typeof item === "object") seen.add(item);
    }
  }
  return found;
}

/** @internal */
export function tensorsIn(tree: unknown): Tensor[] {
  return tree instanceof Tensor ? [tree] : search(tree, (node) => node instanceof Tensor);
}

/** @internal What comes after an await would be outside the call. */
export function requireSynchronous(call: string, body: unknown): void {
  if (typeof body === "function" && !isAsyncFunction(body)) return;
  throw new StitchJitError("type", `${call}: needs a function that is not async`);
}

/**
 * Calls a synchronous function, and disposes of every tensor that it makes, except those that it
 * returns or keeps. Ops fuse as well without this. With it, memory is used again at once, and an
 * optimiser can update its parameters in place.
 */
export function tidy<T>(body: () => T): T {
  requireSynchronous("tidy", body);
  const outer = scope.tensors;
  const own: Tensor[] = (scope.tensors = []);
  try {
    const result = body();
    scope.tensors = outer;
    for (const x of tensorsIn(result)) if (x.owner === own) x.joinScope();
    return result;
  } finally {
    scope.tensors = outer;
    const handles = [];
    for (const x of own) {
      if (x.owner !== own) continue;
      handles.push(x.handle);
      x.handle = 0;
      x.owner = null;
    }
    run(CLOSE, [handles]);
  }
}

/** @internal Has a tensor's value stored whenever a sync computes it. */
export function hold(x: Tensor): Tensor {
  run(KEEP, [x]);
  return x;
}

/**
 * Takes tensors out of every tidy, and has their values stored whenever a sync computes them. That
 * suits state which is used again and again. They may be in arrays, maps and objects.
 */
export function keep<T>(tree: T): T {
  for (const x of tensorsIn(tree)) {
    if (hold(x).owner) track(x);
    x.owner = null;
  }
  return tree;
}

/** Disposes of tensors, generators, programs and optimisers, in arrays, maps and objects too. */
export function dispose(...trees: unknown[]): void {
  for (const x of search(trees, (node) => node instanceof Resource || node instanceof Owner))
    x.dispose();
}
