package dev.stitchjit;

import java.util.List;

/** Adam with decoupled weight decay. With a decay of 0 it is plain Adam. */
public final class AdamW extends Optimizer {
  private static final int STEP = Native.function("adamw_step");

  private final List<Tensor> means = zeros("mean");
  private final List<Tensor> squares = zeros("square");
  private double beta1 = 0.9;
  private double beta2 = 0.999;
  private double epsilon = 1e-8;
  private double weightDecay = 0.01;

  /** With betas of 0.9 and 0.999, an epsilon of 1e-8 and a weight decay of 0.01. */
  public AdamW(List<Tensor> parameters, double learningRate) {
    super(parameters, learningRate);
  }

  /** Sets how much a step keeps of the mean gradient, and of its mean square. */
  public AdamW betas(double first, double second) {
    beta1 = first;
    beta2 = second;
    return this;
  }

  /** Sets what is added to the divisor. */
  public AdamW epsilon(double value) {
    epsilon = value;
    return this;
  }

  /** Sets the weight decay. */
  public AdamW weightDecay(double value) {
    weightDecay = value;
    return this;
  }

  @Override
  void update(List<Tensor> gradients) {
    Message message = Message.to(STEP).put(parameters).put(gradients).put(means).put(squares);
    message.put(masters).put(steps() + 1).put(learningRate()).put(beta1).put(beta2);
    message.put(epsilon).put(weightDecay).values();
  }
}
