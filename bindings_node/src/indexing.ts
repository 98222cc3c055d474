// Tensor's methods that take subscripts.
import { find } from "./message";
import { fieldsOf, type Subscript } from "./subscripts";
import { addMethods, op, type Tensor } from "./tensor";
import type { Operand } from "./types";

const INDEX = find("index");
const INDEX_UPDATE = find("index_update");

declare module "./tensor" {
  interface Tensor {
    /** As NumPy's x[a, b, ...]. It waits for any tensor of bools among the subscripts. */
    get(...subscripts: Subscript[]): Tensor;
    /** A new tensor, in which what {@link get} would pick is replaced by values that broadcast. */
    with(values: Operand, ...subscripts: Subscript[]): Tensor;
  }
}

addMethods({
  get(...subscripts: Subscript[]): Tensor {
    return op(INDEX, this, subscripts.map(fieldsOf));
  },
  with(values: Operand, ...subscripts: Subscript[]): Tensor {
    return op(INDEX_UPDATE, this, subscripts.map(fieldsOf), values);
  },
});
