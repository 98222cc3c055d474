package dev.stitchjit;

import static dev.stitchjit.Support.assertFails;
import static dev.stitchjit.Support.assertValues;
import static dev.stitchjit.Support.change;
import static dev.stitchjit.Support.counting;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

class LifetimesTest {
  private final Tensor x = counting(3);

  @Test
  void useAfterCloseThrowsAndClosingTwiceIsHarmless() {
    Tensor recorded = x.add(1);
    x.close();
    x.close();
    assertFails(StitchJitException.Closed.class, "add: b has been freed", () -> recorded.add(x));
    assertThrows(StitchJitException.Closed.class, x::shape);
    assertThrows(StitchJitException.Closed.class, x::toFloatArrayAsync);
    assertEquals("a closed tensor", x.toString());
    assertValues(recorded, 1, 2, 3);
  }

  @Test
  void scopesNest() {
    Tensor handed;
    Tensor kept;
    try (Scope outer = Scope.open()) {
      Tensor dropped;
      try (Scope inner = Scope.open()) {
        dropped = x.add(1);
        handed = inner.escape(dropped.add(1));
        kept = handed.add(1).keep();
        inner.escape(x);
      }
      assertTrue(dropped.isClosed());
      assertValues(handed, 2, 3, 4);
    }
    assertTrue(handed.isClosed());
    assertFalse(x.isClosed());
    assertValues(kept, 3, 4, 5);
  }

  @Test
  void aScopeClosesThoseLeftOpenInsideIt() {
    Scope outer = Scope.open();
    Scope inner = Scope.open();
    Tensor y = x.add(1);
    var elsewhere = CompletableFuture.runAsync(outer::close);
    var failure = assertThrows(CompletionException.class, elsewhere::join);
    assertInstanceOf(IllegalStateException.class, failure.getCause());
    outer.close();
    inner.close();
    assertTrue(y.isClosed());
    assertValues(Scope.tidy(() -> x.add(1).add(1)), 2, 3, 4);
  }

  @Test
  void aScopeLeavesNothingBehind() {
    Reclaimer.collect();
    long before = StitchJit.openCount();
    try (Scope scope = Scope.open()) {
      for (int i = 0; i < 10_000; i++) {
        x.add(i);
      }
      x.topk(1).values().toFloatArray();
    }
    assertTrue(StitchJit.openCount() <= before);
  }

  @Test
  @Tag("fused")
  void aChainFusesWithNoScope() {
    Runnable chain =
        () ->
            x.add(1)
                .multiply(2)
                .tanh()
                .subtract(x)
                .square()
                .exp()
                .sqrt()
                .negative()
                .abs()
                .log()
                .await();
    assertEquals(1, change(Stats::kernelsLaunched, chain));
    assertEquals(1, change(s -> s.buffersAllocated() + s.buffersDonated(), chain));
  }

  @Test
  void droppedBuffersComeBackEvenInsideALongScope() {
    Tensor large = Tensor.ones(4 << 20).add(1).await();
    long most = 0;
    try (Scope scope = Scope.open()) {
      for (int i = 0; i < 200; i++) { // 3.2 GB in all.
        large.add(i).await();
        most = Math.max(most, StitchJit.stats().bytesLive());
      }
    }
    assertTrue(most < 400 << 20, most + " bytes");
  }

  @Test
  void theyComeBackWhileOtherThreadsCopyArrays() {
    Reclaimer.collect();
    float[] values = new float[4 << 20];
    AtomicLong most = new AtomicLong();
    Runnable copies =
        () -> {
          for (int i = 0; i < 30; i++) {
            Tensor.of(values);
            most.accumulateAndGet(Native.bytes(), Math::max);
          }
        };
    Stream.generate(() -> CompletableFuture.runAsync(copies))
        .limit(4)
        .toList()
        .forEach(CompletableFuture::join);
    assertTrue(most.get() < 500 << 20, most + " bytes");
  }

  @Test
  void aScopeKeepsWhatOneInsideItMade() {
    Tensor y;
    try (Scope outer = Scope.open();
        Scope inner = Scope.open()) {
      y = outer.escape(x.add(1));
    }
    assertValues(y, 1, 2, 3);
  }

  @Test
  void droppedHandlesComeBack() {
    long most = 0;
    for (int i = 0; i < 600_000; i++) {
      x.add(i);
      most = i % 1000 == 0 ? Math.max(most, StitchJit.openCount()) : most;
    }
    assertTrue(most < 200_000, most + " handles");
  }

  @Test
  @Timeout(60)
  void whatAThreadLeftComesBackWithNoMoreCalls() throws InterruptedException {
    Reclaimer.collect();
    long before = Native.bytes();
    Thread thread = new Thread(() -> Tensor.of(new float[1 << 20]));
    thread.start();
    thread.join();
    while (Native.bytes() >= before + (4 << 20)) {
      System.gc();
      Thread.sleep(20);
    }
    assertValues(x, 0, 1, 2);
  }

  @Test
  void aMemoryLimitCausesACollectionBeforeAnError() {
    Reclaimer.collect();
    Tensor large = Tensor.ones(1 << 20).add(1).await();
    StitchJit.setMemoryLimit(StitchJit.stats().bytesLive() + (20 << 20));
    try {
      for (int i = 0; i < 12; i++) {
        assertEquals(2 + i, large.add(i).await().get(7).toLong());
      }
      assertThrows(StitchJitException.Memory.class, () -> large.tile(8).add(1).await());
    } finally {
      StitchJit.setMemoryLimit(0);
    }
  }

  @Test
  void aCloseMayRaceWithCalls() {
    AtomicReference<Tensor> shared = new AtomicReference<>(x.add(1));
    var reads =
        CompletableFuture.runAsync(
            () -> {
              for (int i = 0; i < 5000; i++) {
                try {
                  assertValues(shared.get().multiply(2), 2, 4, 6);
                } catch (StitchJitException.Closed e) {
                  assertTrue(e.getMessage().contains("freed"));
                }
              }
            });
    while (!reads.isDone()) {
      shared.getAndSet(x.add(1)).close();
    }
    reads.join();
  }
}
