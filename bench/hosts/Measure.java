import dev.stitchjit.DType;
import dev.stitchjit.Safetensors;
import dev.stitchjit.Scope;
import dev.stitchjit.StitchJit;
import dev.stitchjit.Tensor;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.Supplier;

/** Java's side of contest.py. It prints lines of a name and seconds. */
public final class Measure {
  private static final int HEIGHT = 2988;
  private static final int WIDTH = 5312;

  private Measure() {}

  private static Tensor normalise(Tensor x, int axis) {
    Tensor centred = x.subtract(x.mean(axis, true));
    return centred.divide(centred.multiply(centred).mean(axis, true).add(1e-5).sqrt());
  }

  /** As in bench/gpu/workloads.cc. */
  private static List<Tensor> formula(String name, Tensor[] in) {
    Tensor x = in[0];
    return switch (name) {
      case "tanh" -> List.of(x.multiply(5).tanh());
      case "bias_gelu" -> {
        Tensor y = x.add(in[1]);
        yield List.of(y.multiply(0.5).multiply(y.multiply(Math.sqrt(0.5)).erf().add(1)));
      }
      case "residual_norm" ->
          List.of(normalise(x.add(in[1]).add(in[2]), -1).multiply(in[3]).add(in[4]));
      case "masked_softmax" -> {
        Tensor scores = Tensor.where(in[1], x.multiply(0.125), -1e9);
        Tensor weights = scores.subtract(scores.max(-1, true)).exp();
        yield List.of(weights.divide(weights.sum(-1, true)));
      }
      case "gated_rms_norm" -> {
        Tensor normal = x.divide(x.multiply(x).mean(-1, true).add(1e-6).sqrt());
        yield List.of(normal.multiply(in[2]).multiply(in[1].divide(in[1].negative().exp().add(1))));
      }
      case "label_log_softmax" -> {
        Tensor shifted = x.subtract(x.max(-1, true));
        yield List.of(shifted.subtract(shifted.exp().sum(-1, true).log()).takeAlongAxis(in[1]));
      }
      case "norm_backward" -> {
        Tensor normal = in[1].subtract(in[2]).multiply(in[3]);
        Tensor scaled = x.multiply(in[4]);
        Tensor along = normal.multiply(scaled.multiply(normal).mean(-1, true));
        Tensor input = scaled.subtract(scaled.mean(-1, true)).subtract(along).multiply(in[3]);
        yield List.of(input, x.multiply(normal).sum(0), x.sum(0));
      }
      case "adamw" -> {
        Tensor m = in[1].multiply(0.9).add(in[3].multiply(0.1));
        Tensor v = in[2].multiply(0.999).add(in[3].multiply(0.001).multiply(in[3]));
        Tensor change = m.multiply(0.01).divide(v.multiply(1000).sqrt().add(1e-8));
        yield List.of(x.multiply(1 - 1e-5).subtract(change), m, v);
      }
      case "standardise" -> List.of(normalise(x, 0));
      case "to_planar" -> {
        Tensor rgb = x.flip(-1).astype(DType.FLOAT32);
        yield List.of(rgb.subtract(in[1]).multiply(in[2]).permuteDims(2, 0, 1));
      }
      default -> throw new IllegalArgumentException(name);
    };
  }

  private static void time(String name, double seconds, int count, Runnable work) {
    StringBuilder lines = new StringBuilder();
    for (double spent = 0; spent < seconds; ) {
      long start = System.nanoTime();
      work.run();
      double each = (System.nanoTime() - start) / 1e9;
      lines.append(name).append(' ').append(each / count).append('\n');
      spent += each;
    }
    System.out.print(lines);
  }

  private static Runnable synced(Supplier<List<Tensor>> results) {
    return () -> {
      try (Scope scope = Scope.open()) {
        StitchJit.sync(results.get());
      }
    };
  }

  private static void require(boolean isRight, String name) {
    if (!isRight) {
      throw new AssertionError(name + " is wrong");
    }
  }

  private static void fused(String name, Path file, double seconds) {
    Map<String, Tensor> saved = Safetensors.load(file);
    Tensor[] in = new Tensor[5];
    Arrays.setAll(in, i -> saved.get("argument" + i));
    List<Tensor> results = formula(name, in);
    for (int i = 0; i < results.size(); i++) {
      require(results.get(i).equal(saved.get("result" + i)).all().toBoolean(), name);
    }
    time(name, seconds, 1, synced(() -> formula(name, in)));
  }

  private static void record(double seconds) {
    Tensor x = Tensor.of(new float[65536]); // Too large to run at once.
    Runnable chain =
        () -> {
          Tensor y = x;
          for (int i = 0; i < 25; i++) {
            y = y.multiply(1.5).add(x).tanh().subtract(0.5);
          }
        };
    Runnable scoped =
        () -> {
          try (Scope scope = Scope.open()) {
            chain.run();
          }
        };
    // A batch is long enough to pay for its share of collections.
    time("record_scoped", seconds, 1_000_000, () -> repeat(10_000, scoped));
    time("record_unscoped", seconds, 1_000_000, () -> repeat(10_000, chain));
  }

  private static void repeat(int count, Runnable work) {
    for (int i = 0; i < count; i++) {
      work.run();
    }
  }

  private static void plainLoop(byte[] bgr, float[] planes) {
    int pixels = HEIGHT * WIDTH;
    for (int i = 0; i < pixels; i++) {
      planes[i] = (bgr[3 * i + 2] & 0xff) / 255f - 0.5f;
      planes[pixels + i] = (bgr[3 * i + 1] & 0xff) / 255f - 0.5f;
      planes[2 * pixels + i] = (bgr[3 * i] & 0xff) / 255f - 0.5f;
    }
  }

  private static Tensor planar(Tensor bgr) {
    Tensor rgb = bgr.flip(-1).astype(DType.FLOAT32);
    return rgb.divide(255).subtract(0.5).permuteDims(2, 0, 1).denseCopy();
  }

  private static void image(double seconds) {
    byte[] bytes = new byte[HEIGHT * WIDTH * 3];
    new Random(0).nextBytes(bytes);
    float[] planes = new float[bytes.length];
    Supplier<Tensor> copy = () -> Tensor.of(bytes, DType.UINT8, HEIGHT, WIDTH, 3);
    Tensor resident = copy.get();
    time("image_loop", seconds, 1, () -> plainLoop(bytes, planes));
    time("image_resident", seconds, 1, synced(() -> List.of(planar(resident))));
    time("image_copy_in", seconds, 1, synced(() -> List.of(copy.get())));
    Tensor result = planar(resident);
    require(Arrays.equals(result.toFloatArray(), planes), "the image");
    ByteBuffer out = ByteBuffer.allocateDirect(4 * planes.length).order(ByteOrder.nativeOrder());
    time("image_copy_out", seconds, 1, () -> result.read(out.clear()));
  }

  public static void main(String[] arguments) {
    double seconds = Double.parseDouble(arguments[1]);
    switch (arguments[0]) {
      case "record" -> record(seconds);
      case "image" -> image(seconds);
      default -> fused(arguments[0], Path.of(arguments[2]), seconds);
    }
  }
}
