package dev.stitchjit;

import java.lang.ref.WeakReference;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;

/**
 * Frees the native memory of collected objects. The VM cannot see that memory, so this class asks
 * for a collection when the VM's own collections have not kept up. A program that closes its
 * tensors promptly causes no such request.
 */
final class Reclaimer {
  /** Read-locked while native code pins an array, since the VM would then skip a collection. */
  static final ReadWriteLock PINS = new ReentrantReadWriteLock();

  private static final AfterCollection SWEEPS = new AfterCollection(Reclaimer::sweepInALull);
  private static final long PAUSE_NANOS = 10_000_000;
  private static final int MOST_PAUSES = 100;

  private static final long LEAST_GROWTH = 128L << 20;
  private static final long LEAST_HANDLES = 131_072;

  /** A collection takes time in proportion to the heap, so a large one waits for more handles. */
  private static final long HEAP_BYTES_PER_HANDLE = 512;

  private static volatile long byteBound = LEAST_GROWTH;
  private static volatile long handleBound =
      Math.max(LEAST_HANDLES, heapInUse() / HEAP_BYTES_PER_HANDLE);

  static {
    SWEEPS.schedule();
  }

  private Reclaimer() {}

  /** Threads that are busy recording sweep faster themselves, so this waits a while for a lull. */
  private static void sweepInALull() {
    for (int i = 0; i < MOST_PAUSES; i++) {
      long before = Ledger.pagesFilled();
      LockSupport.parkNanos(PAUSE_NANOS);
      if (Ledger.pagesFilled() == before) {
        break;
      }
    }
    SWEEPS.schedule();
    Ledger.sweepAll();
    ThreadState.sweepAll();
  }

  /** Asks for a collection if too many handles have been left open since the last collection. */
  static void noteUnswept(long handles) {
    if (handles > handleBound) {
      requestCollection();
      handleBound = Math.max(LEAST_HANDLES, heapInUse() / HEAP_BYTES_PER_HANDLE);
    }
  }

  private static long heapInUse() {
    return Runtime.getRuntime().totalMemory() - Runtime.getRuntime().freeMemory();
  }

  /** Collects if buffers have grown to twice what survived the last time. */
  static void poll() {
    if (Native.bytes() > byteBound) {
      collectIfOver();
    }
  }

  /** Checks again under the lock, as another thread may just have collected. */
  private static synchronized void collectIfOver() {
    if (Native.bytes() > byteBound) {
      collect();
    }
  }

  static synchronized void collect() {
    if (requestCollection()) {
      Ledger.sweepAll();
      long survivors = Native.bytes();
      byteBound = survivors + Math.max(survivors, LEAST_GROWTH);
    }
  }

  /** Returns whether a collection ran. The VM may ignore the request. */
  private static boolean requestCollection() {
    WeakReference<Object> canary = new WeakReference<>(new Object());
    PINS.writeLock().lock();
    try {
      System.gc();
    } finally {
      PINS.writeLock().unlock();
    }
    return canary.refersTo(null);
  }
}
