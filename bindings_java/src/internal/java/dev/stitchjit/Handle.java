package dev.stitchjit;

import java.lang.ref.WeakReference;
import java.util.List;
import java.util.function.Predicate;

/** The native side of a {@link Resource}. A {@link Ledger} closes it after the resource dies. */
final class Handle extends WeakReference<Resource> {
  final long number;

  /** May be stale if another thread closed the handle. Native code checks again on each call. */
  private boolean isClosed;

  /** The scope that will close it, or null. */
  Scope owner;

  Handle(Resource resource, long number) {
    super(resource);
    this.number = number;
  }

  boolean isClosed() {
    return isClosed;
  }

  /** Any thread may call it, any number of times. */
  void close() {
    if (!isClosed) {
      isClosed = true;
      Native.close(number);
    }
  }

  /** Closes the chosen handles in one native call, which is faster than one call for each. */
  static void closeAll(List<Handle> handles, Predicate<Handle> isChosen) {
    long[] numbers = new long[handles.size()];
    int count = 0;
    for (Handle handle : handles) {
      if (isChosen.test(handle) && !handle.isClosed) {
        handle.isClosed = true;
        numbers[count++] = handle.number;
      }
    }
    Native.closeAll(numbers, count);
  }
}
