/// <reference lib="esnext.disposable" preserve="true" />
import "./generated/methods";
import "./indexing";

export type { Arrays } from "./arrays";
export { asarray, scalar, type ArrayOptions, type Nested } from "./creation";
export * from "./custom";
export { StitchJitError, type ErrorKind } from "./errors";
export * from "./files";
export type * from "./generated/names";
export * from "./generated/ops";
export * from "./gradients";
export type { DType, FftNorm, Interpolation, MatrixNormKind, PadMode } from "./names";
export * from "./optimizers";
export * from "./program";
export { Generator } from "./random";
export { Resource } from "./resource";
export * from "./runtime";
export { dispose, keep, tidy } from "./scopes";
export { ellipsis, range, type Range, type Subscript } from "./subscripts";
export { Tensor } from "./tensor";
export type { Integer, Integers, Named, Operand, TypedArray } from "./types";
