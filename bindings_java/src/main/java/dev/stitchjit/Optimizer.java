package dev.stitchjit;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * Updates parameters in place, by PyTorch's formulas. It serves one thread at a time, and belongs
 * to no scope.
 *
 * <p>A float16 or bfloat16 parameter is updated in a float32 master copy, and then rounded, so that
 * small updates add up. An element that you change between steps goes on from its new value.
 */
public abstract sealed class Optimizer implements AutoCloseable permits AdamW, Sgd {
  private static final String STEPS = "steps";
  private static final String MASTER = "master.";

  final List<Tensor> parameters;

  /** For each parameter, or null unless it is in half precision. */
  final List<Tensor> masters = new ArrayList<>();

  private final Map<String, Tensor> tensors = new LinkedHashMap<>();
  private double learningRate;
  private long steps;

  Optimizer(List<Tensor> parameters, double learningRate) {
    this.parameters = List.copyOf(parameters);
    this.learningRate = learningRate;
    for (Tensor x : this.parameters) {
      masters.add(isHalf(x) ? zerosFor(x, MASTER + masters.size()) : null);
    }
  }

  /**
   * Takes a step with a gradient for each parameter, and starts computing it. A parameter whose
   * gradient fails, as on a bad label, keeps its value; the error shows when the loss is read.
   */
  public final void step(List<Tensor> gradients) {
    update(gradients);
    steps++;
  }

  /** How many it has taken. */
  public final long steps() {
    return steps;
  }

  /** Of the next step. */
  public final double learningRate() {
    return learningRate;
  }

  /** Changes it, which never causes a compile. */
  public final void setLearningRate(double learningRate) {
    this.learningRate = learningRate;
  }

  /** The step count, running averages and master copies as they are now, by Python's names. */
  public final Map<String, Tensor> state() {
    Map<String, Tensor> state = new LinkedHashMap<>();
    state.put(STEPS, Tensor.full(new long[0], steps, DType.INT64));
    tensors.forEach((name, x) -> state.put(name, x.copy()));
    return state;
  }

  /**
   * Restores what {@link #state} gave. If any of it does not fit, nothing changes. It may be from a
   * run in another precision: a parameter that it has no master copy for goes on from its own
   * value.
   */
  public final void loadState(Map<String, Tensor> state) {
    try (Scope scope = Scope.open()) {
      Map<String, Tensor> own = state();
      Map<String, Tensor> given = new LinkedHashMap<>(state);
      for (int i = 0; i < masters.size(); i++) {
        if (masters.get(i) == null) {
          given.remove(MASTER + i);
        } else {
          given.putIfAbsent(MASTER + i, masters.get(i).zerosLike());
        }
      }
      if (!own.keySet().equals(given.keySet())) {
        throw new StitchJitException.Value(
            "loadState: needs " + own.keySet() + ", but got " + state.keySet());
      }
      own.replaceAll((name, like) -> fitted(name, given.get(name), like));
      StitchJit.sync(own.values());
      steps = own.get(STEPS).toLong();
      tensors.forEach((name, x) -> x.assign(own.get(name)));
    }
  }

  private static Tensor fitted(String name, Tensor given, Tensor like) {
    if (!Arrays.equals(given.shape(), like.shape())) {
      throw new StitchJitException.Value(
          "loadState: " + name + " needs " + like + ", but got " + given);
    }
    return given.detach().astype(like.dtype()).toDevice(like.device());
  }

  /** Frees its running averages and master copies, but not the parameters. */
  @Override
  public final void close() {
    tensors.values().forEach(Tensor::close);
  }

  abstract void update(List<Tensor> gradients);

  /** One for each parameter, in float32 at least. */
  final List<Tensor> zeros(String name) {
    List<Tensor> zeros = new ArrayList<>();
    for (Tensor x : parameters) {
      zeros.add(zerosFor(x, name + "." + zeros.size()));
    }
    return zeros;
  }

  private Tensor zerosFor(Tensor parameter, String name) {
    DType dtype = isHalf(parameter) ? DType.FLOAT32 : parameter.dtype();
    Tensor zeros = Tensor.zeros(parameter.shape(), dtype, parameter.device()).keep();
    tensors.put(name, zeros);
    return zeros;
  }

  private static boolean isHalf(Tensor x) {
    return x.dtype() == DType.FLOAT16 || x.dtype() == DType.BFLOAT16;
  }
}
