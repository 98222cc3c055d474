package dev.stitchjit;

import static dev.stitchjit.Subscript.ALL;
import static dev.stitchjit.Subscript.ELLIPSIS;
import static dev.stitchjit.Subscript.NEW_AXIS;
import static dev.stitchjit.Subscript.REVERSED;
import static dev.stitchjit.Subscript.at;
import static dev.stitchjit.Subscript.from;
import static dev.stitchjit.Support.assertFails;
import static dev.stitchjit.Support.assertValues;
import static dev.stitchjit.Support.counting;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.AbstractList;
import java.util.Collections;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

class OpsTest {
  private final Tensor x = counting(2, 3);

  @Test
  void overloadsFillInDefaults() {
    assertValues(x.sum(), 15);
    assertValues(x.sum(0), 3, 5, 7);
    assertValues(x.sum(new long[0]), 0, 1, 2, 3, 4, 5);
    assertEquals("float64[2, 1]", x.sum(-1, true, DType.FLOAT64).toString());
    assertValues(x.var(1, false, 1), 1, 1);
    assertValues(x.argmax(), 5);
    assertValues(x.clip(null, 2.5), 0, 1, 2, 2.5, 2.5, 2.5);
    assertValues(Tensor.where(x.less(2), -1, x), -1, -1, 2, 3, 4, 5);
    assertValues(x.get(0).pad(new long[] {2}, new long[] {0}, PadMode.REFLECT), 2, 1, 0, 1, 2);
    assertValues(x.slice(new long[] {1, 1}, new long[] {2, 9}), 4, 5);
    assertValues(Tensor.einsum("ij,ij->i", List.of(x, x)), 5, 50);
    assertValues(Tensor.linspace(0, 1, 3), 0, 0.5, 1);
    assertValues(x.reshape(1, 1, 6).conv(Tensor.ones(1, 1, 3)), 3, 6, 9, 12);
    assertValues(x.reshape(1, 1, 6).maxPool(new long[] {2}, new long[] {2}), 1, 3, 5);
  }

  @Test
  void oneListOfPaddingIsForBothSides() {
    Tensor image = Tensor.ones(1, 1, 2, 2);
    long[] ones = {1, 1};
    long[] twos = {2, 2};
    assertValues(image.conv(image, null, null, null, ones), 1, 2, 1, 2, 4, 2, 1, 2, 1);
    assertValues(image.conv(image, null, null, null, ones, new long[2]), 1, 2, 2, 4);
    assertValues(image.convTranspose(image, null, null, null, ones), 4);
    assertValues(image.maxPool(twos, twos, null, ones), 1, 1, 1, 1);
    assertValues(image.averagePool(twos, twos, null, ones), 0.25, 0.25, 0.25, 0.25);
  }

  @Test
  void numbersAdoptTheDtypeThatTheyMeet() {
    Tensor bytes = Tensor.of(new byte[] {100});
    assertEquals(DType.INT8, bytes.add(1).dtype());
    assertEquals(DType.FLOAT32, Tensor.scalar(1.0).subtract(x).dtype());
    assertEquals(DType.COMPLEX64, x.multiply(Tensor.scalar(0, 1)).dtype());
    assertFails(StitchJitException.Overflow.class, "300", () -> bytes.add(300));
  }

  @Test
  void subscriptsAreNumPys() {
    assertValues(x.get(1, -1), 5);
    assertValues(x.get(ALL, REVERSED), 2, 1, 0, 5, 4, 3);
    assertArrayEquals(new long[] {1, 2, 2}, x.get(NEW_AXIS, ELLIPSIS, from(1)).shape());
    assertValues(x.get(at(x.greater(3))), 4, 5);
    assertValues(x.with(Tensor.scalar(9), ALL, at(Tensor.of(new int[] {0, 2}))), 9, 1, 9, 9, 4, 9);
  }

  @Test
  void someOpsHaveSeveralResults() {
    assertValues(x.topk(1).values(), 2, 5);
    assertValues(x.topk(1, 0, false).indices(), 0, 0, 0);
    assertValues(x.minimum(1).unique().counts(), 1, 5);
    assertValues(x.greater(3).nonzero().get(1), 1, 2);
  }

  @Test
  void listsMayBeLongOrLazy() {
    assertValues(Tensor.concat(Collections.nCopies(500, x)).sum(), 7500);
    List<Tensor> lazy =
        new AbstractList<>() {
          @Override
          public Tensor get(int i) {
            return x.sum().add(i);
          }

          @Override
          public int size() {
            return 2;
          }
        };
    assertValues(Tensor.stack(lazy), 15, 16);
  }

  @Test
  void aGeneratorRepeatsItsDraws() {
    Generator generator = Generator.seeded(3);
    Tensor.randomUniform(generator, 5);
    long counter = generator.counter();
    double[] draw = Tensor.randomNormal(generator, 4).toDoubleArray();
    generator.setCounter(counter);
    assertValues(Tensor.randomNormal(generator, 4), draw);
    assertValues(Tensor.randomIntegers(generator, 7, 8, new long[] {2}), 7, 7);
  }

  @Test
  void tensorsMoveBetweenDevices() {
    Device second = Device.of("cpu:1");
    Tensor moved = x.toDevice(second).add(1);
    assertEquals(second, moved.device());
    assertValues(moved.sum(), 21);
    assertEquals(List.of(Device.getDefault(), second), Device.all().subList(0, 2));
    assertFails(StitchJitException.Value.class, "tpu", () -> Device.of("tpu"));
  }

  @Test
  void exceptionsGoByKind() {
    assertFails(StitchJitException.Value.class, "f32[2,3]", () -> x.matmul(x));
    assertFails(StitchJitException.Value.class, "null", () -> x.add(null));
    assertFails(StitchJitException.Type.class, "bitwise_and", () -> x.bitwiseAnd(x));
    assertFails(StitchJitException.Axis.class, "axis 2", () -> x.sum(2));
    assertFails(StitchJitException.Axis.class, "axis -3", () -> x.size(-3));
    assertFails(StitchJitException.Index.class, "7", () -> x.get(7));
    Tensor late = x.take(Tensor.of(new long[] {7}), 0);
    assertFails(StitchJitException.Index.class, "take", late::toFloatArray);
    assertFails(StitchJitException.Value.class, "zero character", () -> Device.of("cpu\0"));
    assertFails(StitchJitException.Value.class, "once", () -> StitchJit.configure(new Settings()));
  }

  @Test
  @Tag("fused")
  void plansAreExplained() {
    assertTrue(StitchJit.explain(x.tanh()).contains("tanh"));
    assertTrue(StitchJit.explainDot(x.tanh()).startsWith("digraph"));
    assertTrue(StitchJit.version().matches("\\d+\\.\\d+\\.\\d+"));
  }
}
