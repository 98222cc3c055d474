package dev.stitchjit;

import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;

/**
 * Reverse-mode differentiation, by tensors that {@link Tensor#requireGrad} made.
 *
 * <pre>{@code
 * try (Scope scope = Scope.open()) {
 *   var result = Gradients.valueAndGrad(() -> x.matmul(w).crossEntropy(labels).mean(), List.of(w));
 *   optimizer.step(result.gradients());
 * }
 * }</pre>
 */
public final class Gradients {
  private static final int GRAD = Native.function("grad");

  private Gradients() {}

  /** What becomes of the tape that {@link #grad} walks. */
  public enum Tape {
    /** It is freed. */
    FREE,
    /** It can be walked again. */
    RETAIN_GRAPH,
    /** It is kept, and the gradients go on it, so that they have gradients too. */
    CREATE_GRAPH
  }

  /** A loss, and its gradient for each parameter. */
  public record Result(Tensor value, List<Tensor> gradients) {}

  /** What the joint norm of some gradients was, and those gradients scaled. */
  public record Clipped(Tensor norm, List<Tensor> gradients) {}

  /** Ends a stretch that {@link #noGrad} began. */
  public interface NoGrad extends AutoCloseable {
    @Override
    void close();
  }

  /** The gradient of a loss with one element, for each parameter. It frees the tape. */
  public static List<Tensor> grad(Tensor loss, List<Tensor> parameters) {
    return grad(loss, parameters, Tape.FREE);
  }

  /** The same, with a choice of what becomes of the tape. */
  public static List<Tensor> grad(Tensor loss, List<Tensor> parameters, Tape tape) {
    Message message = Message.to(GRAD).put(loss).put(parameters);
    return message.put(tape != Tape.FREE).put(tape == Tape.CREATE_GRAPH).values(Tensor.class);
  }

  /**
   * Finds a loss and its gradients in a scope of their own. The step that follows computes the loss
   * too, and no tensor of the forward pass keeps it from updating the parameters in place.
   */
  public static Result valueAndGrad(Supplier<Tensor> loss, List<Tensor> parameters) {
    try (Scope scope = Scope.open()) {
      Tensor taped = loss.get();
      List<Tensor> gradients = grad(taped, parameters);
      Tensor value = taped.detach().keep();
      scope.own(value.handle);
      return new Result(scope.escape(value), scope.escape(gradients));
    }
  }

  /** The joint 2-norm of gradients, and the gradients scaled so that it is at most a bound. */
  public static Clipped clipGradNorm(List<Tensor> gradients, double maxNorm) {
    var found = Message.to("clip_grad_norm").put(gradients).put(maxNorm).values(Tensor.class);
    int count = found.size() - 1;
    return new Clipped(found.get(count), found.subList(0, count));
  }

  /** Keeps this thread's ops off the tape, until the result is closed. */
  public static NoGrad noGrad() {
    ThreadState thread = ThreadState.current();
    boolean before = thread.recordsGradients;
    thread.recordsGradients = false;
    AtomicBoolean isOver = new AtomicBoolean();
    return () -> {
      if (!isOver.getAndSet(true)) {
        thread.recordsGradients = before;
      }
    };
  }
}
