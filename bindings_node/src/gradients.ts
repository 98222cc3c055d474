import { recording } from "./message";
import { checkOptions } from "./names";
import { hold, requireSynchronous, tidy } from "./scopes";
import { call, type Tensor } from "./tensor";

export interface GradOptions {
  /** So that it can be walked again. */
  retainGraph?: boolean;
  /** Puts the gradients on the tape, and keeps it, so that they have gradients too. */
  createGraph?: boolean;
}

/** The gradient of a loss with one element, for each tensor that requireGrad made. It frees the tape. */
export function grad(
  loss: Tensor,
  parameters: readonly Tensor[],
  options: GradOptions = {},
): Tensor[] {
  checkOptions("grad", options, ["retainGraph", "createGraph"]);
  const { retainGraph, createGraph } = options;
  return call("grad", loss, parameters, retainGraph ?? false, createGraph ?? false) as Tensor[];
}

/**
 * Finds a loss and its gradients in a tidy of their own. The step that follows computes the loss
 * too, and no tensor of the forward pass keeps it from updating the parameters in place.
 */
export function valueAndGrad(
  loss: () => Tensor,
  parameters: readonly Tensor[],
): { value: Tensor; gradients: Tensor[] } {
  requireSynchronous("valueAndGrad", loss);
  return tidy(() => {
    const taped = loss();
    return { gradients: grad(taped, parameters), value: hold(taped.detach()) };
  });
}

/** The joint 2-norm of gradients, and the gradients scaled so that it is at most a bound. */
export function clipGradNorm(
  gradients: readonly Tensor[],
  maxNorm: number,
): { norm: Tensor; gradients: Tensor[] } {
  const found = call("clip_grad_norm", gradients, maxNorm) as Tensor[];
  return { norm: found.pop() as Tensor, gradients: found };
}

/** Calls a synchronous function, and keeps its ops off the tape. */
export function noGrad<T>(body: () => T): T {
  requireSynchronous("noGrad", body);
  const before = recording.gradients;
  recording.gradients = false;
  try {
    return body();
  } finally {
    recording.gradients = before;
  }
}
