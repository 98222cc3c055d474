package dev.stitchjit;

import java.util.List;

/** Gradient descent, with momentum and weight decay if they are set. */
public final class Sgd extends Optimizer {
  private static final int STEP = Native.function("sgd_step");

  private List<Tensor> velocities;
  private double momentum;
  private double weightDecay;
  private boolean nesterov;

  /** With neither. */
  public Sgd(List<Tensor> parameters, double learningRate) {
    super(parameters, learningRate);
  }

  /** Sets how much of the velocity a step keeps. */
  public Sgd momentum(double value) {
    if (value != 0 && velocities == null) {
      velocities = zeros("velocity");
    }
    momentum = value;
    return this;
  }

  /** Sets whether the momentum is Nesterov's. */
  public Sgd nesterov(boolean value) {
    nesterov = value;
    return this;
  }

  /** Sets the weight decay. */
  public Sgd weightDecay(double value) {
    weightDecay = value;
    return this;
  }

  @Override
  void update(List<Tensor> gradients) {
    Message message = Message.to(STEP).put(parameters).put(gradients).put(velocities).put(masters);
    message.put(learningRate()).put(momentum).put(weightDecay).put(nesterov).values();
  }
}
