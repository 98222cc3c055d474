package dev.stitchjit;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.IntFunction;

/**
 * An array of numbers, with any number of axes. Its value is computed only when it is needed.
 *
 * <p>The ops are in {@link Ops}. They record their work, and a read fuses and runs all that its
 * result depends on. A tensor's value changes only through {@link #assign} and optimisers.
 *
 * <p>Arrays are copied in and out, in row-major order. One that is given no shape is a vector. A
 * read converts as {@link #astype} does, except that integers of the array's width keep their bits,
 * and that a complex number becomes two floats or doubles. An asynchronous read takes the value
 * that the tensor has at the call, so the tensor may be closed or assigned at once.
 */
public final class Tensor extends Ops {
  private static final int LAYOUT = Native.function("layout");
  private static final int SYNC = Native.function("sync");
  private static final int KEEP = Native.function("keep");
  private static final int ASSIGN = Native.function("assign");
  private static final int INDEX = Native.function("index");
  private static final int INDEX_UPDATE = Native.function("index_update");
  private static final int SCALAR_BOOL = Native.function("scalar_bool");
  private static final int SCALAR_I64 = Native.function("scalar_i64");
  private static final int SCALAR_F64 = Native.function("scalar_f64");

  Tensor(ThreadState thread, long handle) {
    super(thread, handle);
  }

  /** Copies an array, as a vector of bool. */
  public static Tensor of(boolean[] values) {
    return of(values, values.length);
  }

  /** The same, with a shape. */
  public static Tensor of(boolean[] values, long... shape) {
    return Transfers.fromArray(values, DType.BOOL, shape);
  }

  /** Copies an array, as a vector of int8. */
  public static Tensor of(byte[] values) {
    return of(values, values.length);
  }

  /** The same, with a shape. */
  public static Tensor of(byte[] values, long... shape) {
    return Transfers.fromArray(values, DType.INT8, shape);
  }

  /** Copies an array, as a vector of int16. */
  public static Tensor of(short[] values) {
    return of(values, values.length);
  }

  /** The same, with a shape. */
  public static Tensor of(short[] values, long... shape) {
    return Transfers.fromArray(values, DType.INT16, shape);
  }

  /** Copies an array, as a vector of int32. */
  public static Tensor of(int[] values) {
    return of(values, values.length);
  }

  /** The same, with a shape. */
  public static Tensor of(int[] values, long... shape) {
    return Transfers.fromArray(values, DType.INT32, shape);
  }

  /** Copies an array, as a vector of int64. */
  public static Tensor of(long[] values) {
    return of(values, values.length);
  }

  /** The same, with a shape. */
  public static Tensor of(long[] values, long... shape) {
    return Transfers.fromArray(values, DType.INT64, shape);
  }

  /** Copies an array, as a vector of float32. */
  public static Tensor of(float[] values) {
    return of(values, values.length);
  }

  /** The same, with a shape. */
  public static Tensor of(float[] values, long... shape) {
    return Transfers.fromArray(values, DType.FLOAT32, shape);
  }

  /** Copies an array, as a vector of float64. */
  public static Tensor of(double[] values) {
    return of(values, values.length);
  }

  /** The same, with a shape. */
  public static Tensor of(double[] values, long... shape) {
    return Transfers.fromArray(values, DType.FLOAT64, shape);
  }

  /** Copies bytes as elements of any dtype, such as the uint8 of an image, in native byte order. */
  public static Tensor of(byte[] bytes, DType dtype) {
    return of(bytes, dtype, bytes.length / dtype.byteSize());
  }

  /** The same, with a shape. */
  public static Tensor of(byte[] bytes, DType dtype, long... shape) {
    return of(ByteBuffer.wrap(bytes).order(ByteOrder.nativeOrder()), dtype, shape);
  }

  /** Copies what remains of a buffer, direct or not, and leaves its position as it is. */
  public static Tensor of(ByteBuffer buffer, DType dtype) {
    return of(buffer, dtype, buffer.remaining() / dtype.byteSize());
  }

  /** The same, with a shape. */
  public static Tensor of(ByteBuffer buffer, DType dtype, long... shape) {
    return Transfers.fromBuffer(buffer, dtype, shape);
  }

  /** Reads a file of NumPy's. */
  public static Tensor loadNpy(Path path) {
    return Message.to("npy_load").putNone().put(path).tensor();
  }

  /** A number that adopts the dtype and device of the tensor that it meets. */
  public static Tensor scalar(boolean value) {
    return Message.to(SCALAR_BOOL).put(value).tensor();
  }

  /** A number that adopts the dtype of the tensor that it meets, unless that is bool. */
  public static Tensor scalar(long value) {
    return Message.to(SCALAR_I64).put(value).tensor();
  }

  /** A number that adopts the dtype of the floats that it meets. */
  public static Tensor scalar(double value) {
    return Message.to(SCALAR_F64).put(value).tensor();
  }

  /** A complex number that adopts the precision of the floats that it meets. */
  public static Tensor scalar(double real, double imag) {
    return Message.to("scalar_c128").put(real).put(imag).tensor();
  }

  /** The type of its elements. */
  public DType dtype() {
    return DType.of(layout().get(0));
  }

  /** The size of each axis. */
  public long[] shape() {
    List<?> sizes = (List<?>) layout().get(1);
    long[] shape = new long[sizes.size()];
    Arrays.setAll(shape, axis -> (Long) sizes.get(axis));
    return shape;
  }

  private List<Object> layout() {
    return Message.to(LAYOUT).put(this).values();
  }

  /** How many axes it has. */
  public int ndim() {
    return shape().length;
  }

  /** How many elements it has. */
  public long size() {
    return Arrays.stream(shape()).reduce(1, (a, b) -> a * b);
  }

  /** The size of one axis. */
  public long size(int axis) {
    long[] shape = shape();
    if (axis < -shape.length || axis >= shape.length) {
      throw new StitchJitException.Axis("size: " + this + " has no axis " + axis);
    }
    return shape[Math.floorMod(axis, shape.length)];
  }

  /** How many bytes {@link #read} writes. */
  public long byteSize() {
    return size() * dtype().byteSize();
  }

  /** Where it lives. */
  public Device device() {
    return new Device(Message.to("device_of").put(this).value(String.class));
  }

  /** Whether it is on the gradient tape. */
  public boolean requiresGrad() {
    return Message.to("requires_grad").put(this).value(Boolean.class);
  }

  /** Whether {@link #requireGrad} made it. */
  public boolean isLeaf() {
    return Message.to("is_leaf").put(this).value(Boolean.class);
  }

  /** Whether a read would return without waiting. It starts nothing. */
  public boolean isReady() {
    return Message.to("is_ready").put(this).value(Boolean.class);
  }

  /**
   * Takes it out of every scope, and has its value stored whenever a sync computes it. That suits
   * state which is used again and again. It returns this tensor.
   */
  public Tensor keep() {
    Message.to(KEEP).put(this).values();
    handle.owner = null;
    return this;
  }

  /** Gives it a new value, of any dtype and shape. Ops already recorded keep the old one. */
  public void assign(Tensor value) {
    Message.to(ASSIGN).put(this).put(value).values();
  }

  /** What is at a position on each of the first axes. */
  public Tensor get(long... positions) {
    return get(Arrays.stream(positions).mapToObj(Subscript::at).toArray(Subscript[]::new));
  }

  /** As NumPy's {@code x[a, b, ...]}. It waits for any tensor of bools among the subscripts. */
  public Tensor get(Subscript... subscripts) {
    return Subscript.put(Message.to(INDEX).put(this), subscripts).tensor();
  }

  /** A new tensor, in which what {@link #get} would pick is replaced by values that broadcast. */
  public Tensor with(Tensor values, Subscript... subscripts) {
    return Subscript.put(Message.to(INDEX_UPDATE).put(this), subscripts).put(values).tensor();
  }

  /** Some elements of an axis, and their positions on it. */
  public record Selection(Tensor values, Tensor indices) {}

  /** The k largest along the last axis, in order. */
  public Selection topk(long k) {
    return topk(k, -1);
  }

  /** The k largest along an axis, in order. */
  public Selection topk(long k, long axis) {
    return topk(k, axis, true);
  }

  /** The k largest or smallest along an axis, in order. */
  public Selection topk(long k, long axis, boolean largest) {
    var found = Message.to("topk").put(this).put(k).put(axis).put(largest).values(Tensor.class);
    return new Selection(found.get(0), found.get(1));
  }

  /** Sorted values, where each first stands, which of them each element is, and their counts. */
  public record Unique(Tensor values, Tensor indices, Tensor inverseIndices, Tensor counts) {}

  /** Its distinct values. It waits for this tensor. */
  public Unique unique() {
    List<Tensor> found = Message.to("unique").put(this).values(Tensor.class);
    return new Unique(found.get(0), found.get(1), found.get(2), found.get(3));
  }

  /** For each axis, the positions of the elements that are not zero. It waits for this tensor. */
  public List<Tensor> nonzero() {
    return Message.to("nonzero").put(this).values(Tensor.class);
  }

  /** Computes it, waits, and throws its error if it has one. It returns this tensor. */
  public Tensor await() {
    Message.to(SYNC).put(this).values();
    return this;
  }

  /** Starts computing it. The future completes when it is ready, or with its error. */
  public CompletableFuture<Void> whenReady() {
    return Readiness.read(
        detach(),
        x -> {
          x.await();
          return null;
        });
  }

  /** Its one element. */
  public double toDouble() {
    return single().toDoubleArray()[0];
  }

  /** Its one element. */
  public long toLong() {
    return single().toLongArray()[0];
  }

  /** Its one element. */
  public boolean toBoolean() {
    return single().toBooleanArray()[0];
  }

  private Tensor single() {
    if (size() != 1 || dtype().isComplex()) {
      throw new StitchJitException.Value("one real number is needed, but got " + this);
    }
    return this;
  }

  /** Computes it, waits, and copies it. */
  public boolean[] toBooleanArray() {
    return toArray(DType.BOOL, boolean[]::new);
  }

  /** The same, without waiting. */
  public CompletableFuture<boolean[]> toBooleanArrayAsync() {
    return toArrayAsync(DType.BOOL, boolean[]::new);
  }

  /** Computes it, waits, and copies it. */
  public byte[] toByteArray() {
    return toArray(DType.INT8, byte[]::new);
  }

  /** The same, without waiting. */
  public CompletableFuture<byte[]> toByteArrayAsync() {
    return toArrayAsync(DType.INT8, byte[]::new);
  }

  /** Computes it, waits, and copies it. */
  public short[] toShortArray() {
    return toArray(DType.INT16, short[]::new);
  }

  /** The same, without waiting. */
  public CompletableFuture<short[]> toShortArrayAsync() {
    return toArrayAsync(DType.INT16, short[]::new);
  }

  /** Computes it, waits, and copies it. */
  public int[] toIntArray() {
    return toArray(DType.INT32, int[]::new);
  }

  /** The same, without waiting. */
  public CompletableFuture<int[]> toIntArrayAsync() {
    return toArrayAsync(DType.INT32, int[]::new);
  }

  /** Computes it, waits, and copies it. */
  public long[] toLongArray() {
    return toArray(DType.INT64, long[]::new);
  }

  /** The same, without waiting. */
  public CompletableFuture<long[]> toLongArrayAsync() {
    return toArrayAsync(DType.INT64, long[]::new);
  }

  /** Computes it, waits, and copies it. */
  public float[] toFloatArray() {
    return toArray(DType.FLOAT32, float[]::new);
  }

  /** The same, without waiting. */
  public CompletableFuture<float[]> toFloatArrayAsync() {
    return toArrayAsync(DType.FLOAT32, float[]::new);
  }

  /** Computes it, waits, and copies it. */
  public double[] toDoubleArray() {
    return toArray(DType.FLOAT64, double[]::new);
  }

  /** The same, without waiting. */
  public CompletableFuture<double[]> toDoubleArrayAsync() {
    return toArrayAsync(DType.FLOAT64, double[]::new);
  }

  private <A> A toArray(DType element, IntFunction<A> allocate) {
    return Transfers.toArray(Transfers.converted(this, element), element, allocate);
  }

  private <A> CompletableFuture<A> toArrayAsync(DType element, IntFunction<A> allocate) {
    Tensor converted = Transfers.converted(this, element);
    return Readiness.read(converted, x -> Transfers.toArray(x, element, allocate));
  }

  /** Computes it, waits, and puts its bytes into a buffer, whose position passes them. */
  public void read(ByteBuffer buffer) {
    try (Tensor value = detach()) {
      Transfers.fill(Transfers.claim(buffer, value.await()), value);
    }
  }

  /** The same, without waiting. The position moves at once, and the bytes come later. */
  public CompletableFuture<Void> readAsync(ByteBuffer buffer) {
    ByteBuffer part = Transfers.claim(buffer, this);
    return Readiness.read(
        detach(),
        x -> {
          Transfers.fill(part, x);
          return null;
        });
  }

  /**
   * Writes a file of NumPy's. Whatever happens, the path holds the old file or the whole new one.
   */
  public void saveNpy(Path path) {
    Message.to("save_npy").put(path).put(this).values();
  }

  /** Its dtype and shape. This computes nothing. */
  @Override
  public String toString() {
    return isClosed() ? "a closed tensor" : dtype() + Arrays.toString(shape());
  }
}
