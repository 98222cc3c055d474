package dev.stitchjit;

import java.lang.ref.WeakReference;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** Everything that belongs to one thread, so that a call needs only one ThreadLocal lookup. */
final class ThreadState {
  /** Owns the states. A strong ThreadLocal would keep our class loader alive. */
  private static final Map<Thread, ThreadState> ALL = new ConcurrentHashMap<>();

  private static final ThreadLocal<WeakReference<ThreadState>> CURRENT =
      ThreadLocal.withInitial(ThreadState::register);

  /** The address of its native half. */
  final long caller = Native.openCaller();

  Message spare;

  /** The innermost open scope, or null. */
  Scope scope;

  boolean recordsGradients = true;

  private Ledger ledger = Ledger.open();

  private ThreadState() {
    if (caller == 0) {
      throw new OutOfMemoryError("stitchjit has no native memory for another thread");
    }
  }

  private static WeakReference<ThreadState> register() {
    return new WeakReference<>(ALL.computeIfAbsent(Thread.currentThread(), t -> new ThreadState()));
  }

  static ThreadState current() {
    return CURRENT.get().get();
  }

  /** Frees the states of threads that have ended. */
  static synchronized void sweepAll() {
    for (Thread thread : ALL.keySet()) {
      if (!thread.isAlive()) {
        Native.closeCaller(ALL.remove(thread).caller);
      }
    }
  }

  void note(Handle handle) {
    Ledger next = ledger.add(handle);
    if (next != ledger) {
      ledger = next;
    }
  }

  Tensor adopt(long handle) {
    Tensor tensor = new Tensor(this, handle);
    if (scope != null) {
      scope.own(tensor.handle);
    }
    return tensor;
  }
}
