import { native } from "./native";

/** An object with native memory. Disposing of it frees that at once; otherwise V8 does, in time. */
export abstract class Resource implements Disposable {
  /** @internal 0 once disposed of. */
  declare handle: number;

  /** @internal */
  protected constructor(handle: number) {
    this.handle = handle;
  }

  /** Using it then throws. */
  get isDisposed(): boolean {
    return this.handle === 0;
  }

  /** Frees it, and never waits. Work that has been recorded keeps what it needs. Twice is harmless. */
  dispose(): void {
    native.close(this.handle);
    this.handle = 0;
  }

  [Symbol.dispose](): void {
    this.dispose();
  }
}

/** It has tensors of its own, among others that it only uses. */
export abstract class Owner implements Disposable {
  abstract dispose(): void;

  [Symbol.dispose](): void {
    this.dispose();
  }
}

// Calls sweep as native memory grows. This does so after each collection of an idle program.
const afterCollection = new FinalizationRegistry<undefined>(() => {
  native.sweep();
  afterCollection.register({}, undefined);
});
afterCollection.register({}, undefined);

/** @internal Has the collector free it. */
export function track(resource: Resource): void {
  native.track(resource, resource.handle);
}
