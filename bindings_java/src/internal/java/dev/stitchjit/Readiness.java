package dev.stitchjit;

import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;

/**
 * Completes futures as their tensors are computed. One daemon thread waits for them all. Threads
 * end when they are idle, as they would otherwise keep our class loader alive.
 */
final class Readiness {
  private static final long IDLE_SECONDS = 1;
  private static final int MOST_READERS = 32_767; // What a pool allows.

  private static final AtomicLong TOKENS = new AtomicLong();
  private static final Map<Long, Runnable> WAITING = new ConcurrentHashMap<>();

  /** Gets one task for each tensor that is watched. */
  private static final Executor WAITER =
      new ThreadPoolExecutor(
          0, 1, IDLE_SECONDS, TimeUnit.SECONDS, new LinkedBlockingQueue<>(), Readiness::newWaiter);

  /** A pool of daemon threads, which grows while its threads block on other futures. */
  private static final ForkJoinPool READERS =
      new ForkJoinPool(
          Runtime.getRuntime().availableProcessors(),
          ForkJoinPool.defaultForkJoinWorkerThreadFactory,
          null,
          false,
          0,
          MOST_READERS,
          1,
          null,
          IDLE_SECONDS,
          TimeUnit.SECONDS);

  private Readiness() {}

  /** Takes the tensor out of its scope. The future's dependent stages run on a reader thread. */
  static <T> CompletableFuture<T> read(Tensor tensor, Function<Tensor, T> reader) {
    tensor.handle.owner = null;
    CompletableFuture<T> future = new CompletableFuture<>();
    Runnable finish =
        () -> {
          try (tensor) {
            future.complete(reader.apply(tensor));
          } catch (RuntimeException | Error e) {
            future.completeExceptionally(e);
          }
        };
    long token = TOKENS.incrementAndGet();
    WAITING.put(
        token,
        () -> {
          try {
            READERS.execute(finish);
          } catch (RuntimeException | OutOfMemoryError e) {
            future.completeExceptionally(e);
          }
        });
    Native.watch(tensor.handle.number, token);
    WAITER.execute(() -> WAITING.remove(Native.nextReady()).run());
    return future;
  }

  private static Thread newWaiter(Runnable work) {
    Thread thread = new Thread(null, work, "stitchjit-readiness", 0, false);
    thread.setDaemon(true);
    return thread;
  }
}
