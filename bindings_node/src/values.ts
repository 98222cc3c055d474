// The types of arguments and results that are plain JavaScript values.

/** Infinity and -Infinity stand for the greatest and least 64-bit integers. */
export type Integer = number | bigint;

/** A single integer stands for a list that has only that integer. */
export type Integers = Integer | readonly Integer[];

export type TypedArray =
  | Int8Array
  | Int16Array
  | Int32Array
  | BigInt64Array
  | Uint8Array
  | Uint8ClampedArray
  | Uint16Array
  | Uint32Array
  | BigUint64Array
  | Float32Array
  | Float64Array;

export type Named<T> = Readonly<Record<string, T>> | ReadonlyMap<string, T>;
