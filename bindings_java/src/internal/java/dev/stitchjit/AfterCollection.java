package dev.stitchjit;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandleProxies;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.ref.Cleaner;
import java.lang.ref.WeakReference;

/**
 * Runs a task after a garbage collection, without keeping the task's class loader alive. Its thread
 * ends once this object has been collected.
 */
final class AfterCollection {
  private final Cleaner cleaner = Cleaner.create();
  private final Runnable task; // Its only strong reference.
  private final Runnable weakTask;

  AfterCollection(Runnable task) {
    this.task = task;
    weakTask = weakly(this.task);
  }

  /** Has the task run once, after the next collection. */
  void schedule() {
    cleaner.register(new Object(), weakTask);
  }

  /**
   * Gives {@code () -> weak.get().run()}, made of the JDK's classes alone, as a lambda would refer
   * to our class loader. Once the task has been collected it throws, which a cleaner ignores.
   */
  private static Runnable weakly(Runnable task) {
    MethodHandle body;
    try {
      MethodHandles.Lookup lookup = MethodHandles.publicLookup();
      MethodHandle get =
          lookup
              .bind(new WeakReference<>(task), "get", MethodType.methodType(Object.class))
              .asType(MethodType.methodType(Runnable.class));
      MethodHandle run =
          lookup.findVirtual(Runnable.class, "run", MethodType.methodType(void.class));
      body = MethodHandles.filterReturnValue(get, run);
    } catch (ReflectiveOperationException e) {
      throw new AssertionError(e);
    }
    // The proxy's class is defined in the thread's context loader, which may be ours.
    Thread thread = Thread.currentThread();
    ClassLoader context = thread.getContextClassLoader();
    if (context == null || context == ClassLoader.getSystemClassLoader()) {
      return MethodHandleProxies.asInterfaceInstance(Runnable.class, body);
    }
    thread.setContextClassLoader(null);
    try {
      return MethodHandleProxies.asInterfaceInstance(Runnable.class, body);
    } finally {
      thread.setContextClassLoader(context);
    }
  }
}
