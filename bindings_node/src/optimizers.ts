import { isHalf } from "./arrays";
import { StitchJitError } from "./errors";
import { full, zeros } from "./generated/ops";
import { checkOptions } from "./names";
import { Owner } from "./resource";
import { sync } from "./runtime";
import { dispose, keep, tidy } from "./scopes";
import { call, Tensor } from "./tensor";

/**
 * Updates parameters in place, by PyTorch's formulas. It belongs to no tidy.
 *
 * A float16 or bfloat16 parameter is updated in a float32 master copy, and then rounded, so that
 * small updates add up. An element that you change between steps goes on from its new value.
 */
export abstract class Optimizer extends Owner {
  readonly parameters: readonly Tensor[];
  /** @internal For each parameter, or null unless it is in half precision. */
  protected readonly masters: readonly (Tensor | null)[];
  private readonly tensors: Record<string, Tensor> = {};
  private taken = 0;

  /** @internal */
  protected constructor(
    parameters: readonly Tensor[],
    /** Changing it never causes a compile. */
    public learningRate: number,
  ) {
    super();
    if (!Array.isArray(parameters) || !parameters.every((x) => x instanceof Tensor)) {
      throw new StitchJitError("type", "an optimiser needs an array of tensors");
    }
    this.parameters = [...parameters];
    this.masters = parameters.map((x, i) =>
      isHalf(x.dtype) ? this.zerosFor(x, `master.${i}`) : null,
    );
  }

  /** How many it has taken. */
  get steps(): number {
    return this.taken;
  }

  /**
   * Takes a step with a gradient for each parameter, and starts computing it. A parameter whose
   * gradient fails, as on a bad label, keeps its value; the error shows when the loss is read.
   */
  step(gradients: readonly Tensor[]): void {
    this.update(gradients);
    this.taken++;
  }

  /** The step count, running averages and master copies as they are now, by Python's names. */
  state(): Record<string, Tensor> {
    const copies = Object.entries(this.tensors).map(([name, x]) => [name, x.copy()] as const);
    return { steps: full([], this.taken, { dtype: "int64" }), ...Object.fromEntries(copies) };
  }

  /**
   * Restores what {@link state} gave. If any of it does not fit, nothing changes. It may be from a
   * run in another precision: a parameter that it has no master copy for goes on from its own value.
   */
  loadState(state: Readonly<Record<string, Tensor>>): void {
    tidy(() => {
      const own = this.state();
      const all = new Map(Object.entries(state));
      this.masters.forEach((master, i) => {
        const name = `master.${i}`;
        if (!master) all.delete(name);
        else if (!all.has(name)) all.set(name, master.zerosLike());
      });
      for (const name of new Set([...Object.keys(own), ...all.keys()])) {
        const [like, given] = [own[name], all.get(name)];
        if (!like || !(given instanceof Tensor) || `${given.shape}` !== `${like.shape}`) {
          const complaint = `${name} needs ${like ?? "to be absent"}, but got ${given ?? "nothing"}`;
          throw new StitchJitError("value", `loadState: ${complaint}`);
        }
        own[name] = given.detach().astype(like.dtype).toDevice(like.device);
      }
      sync(own);
      for (const [name, x] of Object.entries(own)) {
        if (name === "steps") this.taken = x.item();
        else this.tensors[name]?.assign(x);
      }
    });
  }

  /** Frees its running averages and master copies, but not the parameters. */
  dispose(): void {
    dispose(this.tensors);
  }

  /** @internal */
  protected abstract update(gradients: readonly Tensor[]): void;

  /** @internal One for each parameter, in float32 at least. */
  protected zeros(name: string): Tensor[] {
    return this.parameters.map((x, i) => this.zerosFor(x, `${name}.${i}`));
  }

  private zerosFor({ shape, dtype, device }: Tensor, name: string): Tensor {
    const options = { dtype: isHalf(dtype) ? "float32" : dtype, device };
    return (this.tensors[name] = keep(zeros(shape, options)));
  }
}

export interface SGDOptions {
  /** 0.001 by default. */
  learningRate?: number;
  momentum?: number;
  weightDecay?: number;
  nesterov?: boolean;
}

/** Gradient descent, with momentum and weight decay if they are given. */
export class SGD extends Optimizer {
  private readonly velocities: Tensor[] | null;
  private readonly settings: unknown[];

  constructor(parameters: readonly Tensor[], options: SGDOptions = {}) {
    checkOptions("SGD", options, ["learningRate", "momentum", "weightDecay", "nesterov"]);
    super(parameters, options.learningRate ?? 1e-3);
    this.velocities = options.momentum ? this.zeros("velocity") : null;
    this.settings = [options.momentum ?? 0, options.weightDecay ?? 0, options.nesterov ?? false];
  }

  /** @internal */
  protected update(gradients: readonly Tensor[]): void {
    const tensors = [this.parameters, gradients, this.velocities, this.masters];
    call("sgd_step", ...tensors, this.learningRate, ...this.settings);
  }
}

export interface AdamWOptions {
  /** 0.001 by default. */
  learningRate?: number;
  /** [0.9, 0.999] by default. */
  betas?: readonly [number, number];
  /** 1e-8 by default. */
  epsilon?: number;
  /** 0.01 by default. */
  weightDecay?: number;
}

/** Adam with decoupled weight decay. With a decay of 0 it is plain Adam. */
export class AdamW extends Optimizer {
  private readonly moments: Tensor[][];
  private readonly settings: unknown[];

  constructor(parameters: readonly Tensor[], options: AdamWOptions = {}) {
    checkOptions("AdamW", options, ["learningRate", "betas", "epsilon", "weightDecay"]);
    super(parameters, options.learningRate ?? 1e-3);
    const [beta1, beta2] = options.betas ?? [0.9, 0.999];
    this.moments = [this.zeros("mean"), this.zeros("square")];
    this.settings = [beta1, beta2, options.epsilon ?? 1e-8, options.weightDecay ?? 0.01];
  }

  /** @internal */
  protected update(gradients: readonly Tensor[]): void {
    const tensors = [this.parameters, gradients, ...this.moments, this.masters];
    call("adamw_step", ...tensors, this.steps + 1, this.learningRate, ...this.settings);
  }
}
