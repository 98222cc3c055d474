package dev.stitchjit;

import static dev.stitchjit.Support.assertFails;
import static dev.stitchjit.Support.assertValues;
import static dev.stitchjit.Support.change;
import static dev.stitchjit.Support.counting;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

class TrainingTest {
  private final Tensor w = Tensor.of(new float[] {3, 4}).requireGrad();
  private final List<Tensor> parameters = List.of(w);

  private void step(Optimizer optimizer) {
    try (Scope scope = Scope.open()) {
      optimizer.step(Gradients.valueAndGrad(() -> w.square().sum(), parameters).gradients());
    }
  }

  @Test
  void gradientsHaveGradients() {
    Tensor first = Gradients.grad(w.pow(3).sum(), parameters, Gradients.Tape.CREATE_GRAPH).get(0);
    assertValues(first, 27, 48);
    assertValues(Gradients.grad(first.sum(), parameters).get(0), 18, 24);
  }

  @Test
  void aPauseKeepsOpsOffTheTape() {
    try (var pause = Gradients.noGrad()) {
      assertFalse(w.add(1).requiresGrad());
    }
    assertTrue(w.add(1).requiresGrad() && w.isLeaf());
  }

  @Test
  void gradientsAreClipped() {
    var clipped = Gradients.clipGradNorm(parameters, 1);
    assertValues(clipped.norm(), 5);
    assertValues(clipped.gradients().get(0), 0.6, 0.8);
  }

  @Test
  void sgdKeepsItsVelocity() {
    Sgd optimizer = new Sgd(parameters, 0.25).momentum(0.5);
    step(optimizer);
    step(optimizer);
    assertValues(w, 0, 0);
    assertFails(StitchJitException.Value.class, "has 0 items", () -> optimizer.step(List.of()));
    assertEquals(2, optimizer.steps());
  }

  @Test
  void adamResumesFromItsState() {
    AdamW optimizer = new AdamW(parameters, 0.5).weightDecay(0);
    step(optimizer);
    assertValues(w, 2.5, 3.5);
    Map<String, Tensor> state = optimizer.state();
    Tensor before = w.detach();
    step(optimizer);
    double[] expected = w.toDoubleArray();

    w.assign(before);
    AdamW resumed = new AdamW(parameters, 0.5).weightDecay(0);
    resumed.loadState(state);
    state.put("square.0", counting(3));
    assertFails(StitchJitException.Value.class, "square.0", () -> resumed.loadState(state));
    step(resumed);
    assertValues(w, expected);
  }

  @Test
  void smallUpdatesToAHalfPrecisionParameterAddUpAndAreSaved() {
    List<Function<List<Tensor>, Optimizer>> kinds =
        List.of(both -> new AdamW(both, 1e-4), both -> new Sgd(both, 1e-4));
    for (var kind : kinds) {
      Tensor wide = Tensor.ones(1);
      Tensor narrow = wide.astype(DType.BFLOAT16);
      List<Tensor> gradients = List.of(wide.copy(), narrow.copy());
      Optimizer optimizer = kind.apply(List.of(wide, narrow));
      for (int i = 0; i < 200; i++) {
        optimizer.step(gradients);
        Map<String, Tensor> state = optimizer.state();
        optimizer = kind.apply(List.of(wide, narrow));
        optimizer.loadState(state);
      }
      assertValues(narrow, 0.98046875);
      Map<String, Tensor> state = optimizer.state();
      assertEquals(wide.toDouble(), state.get("master.1").toDouble());
      state.put("master.0", state.remove("master.1"));
      optimizer.loadState(state);
      narrow.assign(narrow.onesLike().multiply(4));
      optimizer.step(gradients);
      assertValues(narrow, 4);
    }
  }

  @Test
  @Tag("fused")
  void aStepInAScopeIsInPlace() {
    Optimizer optimizer = new AdamW(parameters, 0.1);
    step(optimizer);
    step(optimizer);
    Runnable another =
        () -> {
          step(optimizer);
          w.await();
        };
    assertEquals(3, change(Stats::buffersDonated, another));
  }

  @Test
  @Tag("fused")
  void aLongLoopWithNoScopeHoldsSteady() {
    Generator random = Generator.seeded(0);
    Tensor truth = Tensor.randomNormal(random, 64, 64).divide(8).await();
    Tensor weight = Tensor.zeros(64, 64).requireGrad();
    Optimizer optimizer = new AdamW(List.of(weight), 0.01).weightDecay(0);
    long[] bytes = new long[2];
    long[] handles = new long[2];
    long compiled = 0;
    double last = 1;
    for (int step = 0; step < 10_000; step++) {
      Tensor x = Tensor.randomNormal(random, 40 + step % 20, 64);
      Tensor loss = x.matmul(weight).tanh().subtract(x.matmul(truth).tanh()).square().mean();
      optimizer.setLearningRate(0.01 * (1 - step / 10_000.0));
      optimizer.step(Gradients.grad(loss, List.of(weight)));
      last = step % 10 == 0 ? loss.toDouble() : last;
      Stats stats = StitchJit.stats();
      bytes[step / 5000] = Math.max(bytes[step / 5000], stats.bytesLive());
      handles[step / 5000] = Math.max(handles[step / 5000], StitchJit.openCount());
      compiled = step <= 100 ? stats.kernelsCompiled() : compiled;
    }
    assertTrue(last < 1e-4, "loss " + last);
    assertEquals(compiled, StitchJit.stats().kernelsCompiled());
    assertTrue(bytes[1] < 160 << 20, bytes[1] + " bytes");
    assertTrue(handles[1] < 50_000, handles[1] + " handles");
  }
}
