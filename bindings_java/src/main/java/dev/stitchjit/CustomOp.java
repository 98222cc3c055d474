package dev.stitchjit;

import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * An op from a plug-in. Its calls are recorded as any others are, and pass gradients if it has one.
 * It belongs to no scope.
 */
public final class CustomOp extends Resource {
  private static final int CALL = Native.function("custom_call");

  private final List<String> names;

  private CustomOp(long number) {
    super(ThreadState.current(), number);
    names = Message.to("op_names").put(this).values(String.class);
  }

  /** A plug-in's ops, by name. It runs the library's code, so load only what you trust. */
  public static Map<String, CustomOp> load(Path path) {
    Map<String, CustomOp> ops = new LinkedHashMap<>();
    for (long number : Message.to("load_plugin").put(path).values(Long.class)) {
      CustomOp op = new CustomOp(number);
      ops.put(op.name(), op);
    }
    return ops;
  }

  /** As the plug-in spells it. */
  public String name() {
    return names.get(0);
  }

  /** In order. */
  public List<String> parameterNames() {
    return names.subList(1, names.size());
  }

  /**
   * Records a call on its inputs' device, and gives its outputs.
   *
   * @param arguments one for each parameter: a tensor; for an output a {@code long[]} shape, or
   *     null to follow the shape rule; a number or a boolean; or for an object the address of one
   *     that outlives the work
   */
  public List<Tensor> call(Object... arguments) {
    return callOn(null, arguments);
  }

  /** The same, on a device. */
  public List<Tensor> callOn(Device device, Object... arguments) {
    Message message = Message.to(CALL).put(this).put(device).put(arguments.length);
    for (Object argument : arguments) {
      if (argument instanceof Boolean flag) {
        message.put(flag.booleanValue());
      } else if (argument instanceof Double || argument instanceof Float) {
        message.put(((Number) argument).doubleValue());
      } else if (argument instanceof Long || argument instanceof Integer) {
        message.put(((Number) argument).longValue());
      } else if (argument instanceof long[] shape) {
        message.put(shape);
      } else if (argument == null || argument instanceof Tensor) {
        message.put((Tensor) argument);
      } else {
        throw new StitchJitException.Type(
            name() + ": cannot take " + argument.getClass().getName());
      }
    }
    return message.values(Tensor.class);
  }
}
