// Which typed array goes with which dtype.
import type { DType } from "./names";
import type { TypedArray } from "./values";

interface Constructor {
  readonly name: string;
  readonly BYTES_PER_ELEMENT: number;
  new (length: number): TypedArray;
  new (buffer: ArrayBuffer, offset: number, length: number): TypedArray;
}

export interface Arrays {
  bool: Uint8Array;
  int8: Int8Array;
  int16: Int16Array;
  int32: Int32Array;
  int64: BigInt64Array;
  uint8: Uint8Array;
  uint16: Uint16Array;
  uint32: Uint32Array;
  uint64: BigUint64Array;
  float32: Float32Array;
  float64: Float64Array;
}

/** @internal JavaScript has no halves, so those are read as float32. */
export const arrayTypes: Record<DType, Constructor> = {
  uint8: Uint8Array,
  uint16: Uint16Array,
  uint32: Uint32Array,
  uint64: BigUint64Array,
  int8: Int8Array,
  int16: Int16Array,
  int32: Int32Array,
  int64: BigInt64Array,
  float32: Float32Array,
  float64: Float64Array,
  bool: Uint8Array,
  float16: Float32Array,
  bfloat16: Float32Array,
  complex64: Float32Array,
  complex128: Float64Array,
};

/** @internal */
export const isHalf = (dtype: DType): boolean => dtype === "float16" || dtype === "bfloat16";
/** @internal */
export const isComplex = (dtype: DType): boolean => dtype.startsWith("complex");

/** @internal By name, as an array may come from another realm. */
export function dtypeOf(array: TypedArray): DType | undefined {
  const name = array[Symbol.toStringTag].replace("Clamped", "");
  return (Object.keys(arrayTypes) as DType[]).find((dtype) => arrayTypes[dtype].name === name);
}

/** @internal */
export function bytesOf(data: ArrayBufferView | ArrayBufferLike): Uint8Array {
  if (!ArrayBuffer.isView(data)) return new Uint8Array(data);
  return new Uint8Array(data.buffer, data.byteOffset, data.byteLength);
}
