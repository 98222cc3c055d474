import type { Tensor } from "./tensor";

export type * from "./values";

/** A number adopts the dtype of the tensor that it meets. A whole number counts as an integer. */
export type Operand = Tensor | number | bigint | boolean;
