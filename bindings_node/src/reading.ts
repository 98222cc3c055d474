// Reads that leave the event loop free.
import { failureOf, StitchJitError } from "./errors";
import { read } from "./message";
import { native } from "./native";

const waiters = new Map<number, { resolve(bytes: Buffer): void; reject(error: Error): void }>();
let tokens = 0;

native.listen((token, bytes, failure) => {
  const waiter = waiters.get(token);
  waiters.delete(token);
  if (failure.length > 0) waiter?.reject(failureOf(read(failure)));
  else if (bytes) waiter?.resolve(bytes);
  else waiter?.reject(new StitchJitError("memory", "the tensor is too large for a typed array"));
});

/** Starts computing the value that a tensor has now. Without `copies`, it gives no bytes. */
export function readLater(handle: number, copies: boolean): Promise<Buffer> {
  return new Promise((resolve, reject) => {
    native.read(handle, ++tokens, copies);
    waiters.set(tokens, { resolve, reject });
  });
}
