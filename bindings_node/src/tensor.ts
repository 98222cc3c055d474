import { type Arrays, arrayTypes, bytesOf, isComplex, isHalf } from "./arrays";
import { describe, StitchJitError } from "./errors";
import { find, read, run, runShort } from "./message";
import { type DType, dtypes } from "./names";
import { native } from "./native";
import { readLater } from "./reading";
import { Resource, track } from "./resource";
import type { TypedArray } from "./values";

const ASSIGN = find("assign");
const LAYOUT = find("layout");
const READ = find("read");
const SYNC = find("sync");

/** @internal The tensors of the innermost tidy, if one is running. */
export const scope: { tensors: Tensor[] | null } = { tensors: null };

/**
 * An array of numbers, whose value is computed only when it is needed. Ops record their work, and
 * a read fuses and runs all that its result depends on. {@link asarray} makes one.
 */
export class Tensor extends Resource {
  /** @internal The list of the tidy that will dispose of it, or null if V8 will. */
  declare owner: Tensor[] | null;

  /** @internal */
  constructor(handle: number) {
    super(handle);
    this.owner = null;
    this.joinScope();
  }

  /** @internal */
  joinScope(): void {
    this.owner = scope.tensors;
    if (this.owner) this.owner.push(this);
    else track(this);
  }

  get dtype(): DType {
    return dtypes.name(call(LAYOUT, this)[0]);
  }

  get shape(): number[] {
    return call(LAYOUT, this)[1] as number[];
  }

  /** How many axes it has. */
  get ndim(): number {
    return this.shape.length;
  }

  /** How many elements it has. */
  get size(): number {
    return this.shape.reduce((a, b) => a * b, 1);
  }

  get device(): string {
    return call("device_of", this)[0] as string;
  }

  /** Whether it is on the gradient tape. */
  get requiresGrad(): boolean {
    return call("requires_grad", this)[0] as boolean;
  }

  /** Whether requireGrad made it. */
  get isLeaf(): boolean {
    return call("is_leaf", this)[0] as boolean;
  }

  /** Whether a read would return without waiting. It starts nothing. */
  get isReady(): boolean {
    return call("is_ready", this)[0] as boolean;
  }

  /** Gives it a new value, of any dtype and shape. Ops already recorded keep the old one. */
  assign(value: Tensor): void {
    call(ASSIGN, this, value);
  }

  /** Starts computing it. The promise settles when it is ready, or has failed. */
  async ready(): Promise<void> {
    call(LAYOUT, this); // It throws if this has been disposed of.
    await readLater(this.handle, false);
  }

  /**
   * A copy of the value that it has now, in row-major order; it may be disposed of at once. Halves
   * become float32, and a complex number two floats.
   */
  data(): Promise<TypedArray>;
  /** The same, converted as by astype. */
  data<D extends keyof Arrays>(dtype: D): Promise<Arrays[D]>;
  async data(dtype: DType = this.dtype): Promise<TypedArray> {
    const bytes = await this.converted(dtype, (x) => readLater(x.handle, true));
    const type = arrayTypes[dtype];
    const length = bytes.length / type.BYTES_PER_ELEMENT;
    if (length === 0) return new type(0);
    return new type(bytes.buffer as ArrayBuffer, bytes.byteOffset, length);
  }

  /** The same, but it blocks. */
  dataSync(): TypedArray;
  dataSync<D extends keyof Arrays>(dtype: D): Arrays[D];
  dataSync(dtype: DType = this.dtype): TypedArray {
    return this.converted(dtype, (x) => {
      call(SYNC, x);
      return x.readInto(new arrayTypes[dtype](x.size * (isComplex(dtype) ? 2 : 1)));
    });
  }

  /** Computes it, blocks, and writes its bytes, unconverted, to the start of `target`. */
  readInto<T extends ArrayBufferView>(target: T): T {
    if (!ArrayBuffer.isView(target)) {
      const complaint = `needs a typed array, but got ${describe(target)}`;
      throw new StitchJitError("type", `readInto: ${complaint}`);
    }
    run(READ, [this], bytesOf(target));
    return target;
  }

  /** Its one element, as the nearest number. It blocks. */
  item(): number {
    if (this.size !== 1 || isComplex(this.dtype)) {
      throw new StitchJitError("value", `item: needs one real number, but got ${this}`);
    }
    return Number(this.dataSync()[0]);
  }

  private converted<T>(dtype: DType, use: (x: Tensor) => T): T {
    if (dtype === this.dtype && !isHalf(dtype)) return use(this);
    const copy = this.astype(isHalf(dtype) ? "float32" : dtype);
    try {
      return use(copy);
    } finally {
      copy.dispose();
    }
  }

  /** Its dtype and shape. This computes nothing. */
  override toString(): string {
    return this.isDisposed ? "a disposed tensor" : `${this.dtype}[${this.shape.join(", ")}]`;
  }

  /** @internal JavaScript's operators call it, and would otherwise give NaN, false or text. */
  override valueOf(): never {
    throw new StitchJitError(
      "type",
      `JavaScript's operators do not take a tensor (${this}); read its value with item() or ` +
        "data(), or use an op such as add or greater. For its description, use String(x)",
    );
  }

  /** @internal */
  [Symbol.for("nodejs.util.inspect.custom")](): string {
    return `Tensor(${this})`;
  }
}

/** @internal Adds methods to Tensor from a module that imports it. They behave as a class's do. */
export function addMethods(methods: object): void {
  for (const [name, value] of Object.entries(methods)) {
    Object.defineProperty(Tensor.prototype, name, { value, writable: true, configurable: true });
  }
}

/** @internal Runs a function that gives one tensor. */
export function op(number: number, ...values: unknown[]): Tensor {
  return new Tensor(run(number, values));
}

/** @internal The same, for at most two arguments. */
export function shortOp(number: number, a: unknown, b?: unknown): Tensor {
  return new Tensor(runShort(number, a, b));
}

/** @internal Runs any function. */
export function call(name: number | string, ...values: unknown[]): unknown[] {
  return replyTo(run(typeof name === "string" ? find(name) : name, values));
}

/** @internal */
export function replyTo(outcome: number): unknown[] {
  if (outcome > 0) return [new Tensor(outcome)];
  return outcome === 0 ? [] : read(native.reply(), (handle) => new Tensor(handle));
}
