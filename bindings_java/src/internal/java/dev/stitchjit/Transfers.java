package dev.stitchjit;

import java.lang.reflect.Array;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.ReadOnlyBufferException;
import java.util.function.IntFunction;

/** Copies between tensors and Java's arrays and buffers. */
final class Transfers {
  private static final int FROM_HOST = Native.function("from_host");
  private static final int READ = Native.function("read");
  private static final int MAX_LENGTH = Integer.MAX_VALUE - 8;

  private Transfers() {}

  static Tensor fromArray(Object array, DType dtype, long[] shape) {
    long bytes = (long) Array.getLength(array) * dtype.byteSize();
    return Message.to(FROM_HOST).putNone().put(dtype).put(shape).bulk(array, bytes).tensor();
  }

  static Tensor fromBuffer(ByteBuffer buffer, DType dtype, long[] shape) {
    requireNativeOrder(buffer, dtype);
    ByteBuffer source = buffer.slice();
    if (!source.isDirect() && !source.hasArray()) {
      source = ByteBuffer.allocate(source.remaining()).put(source);
    }
    int bytes = source.capacity();
    return Message.to(FROM_HOST).putNone().put(dtype).put(shape).bulk(source, 0, bytes).tensor();
  }

  /** The same value, with the bits of an array of {@code element}. */
  static Tensor converted(Tensor x, DType element) {
    DType dtype = x.dtype();
    if (dtype.isComplex() && (element == DType.FLOAT32 || element == DType.FLOAT64)) {
      return x.astype(element == DType.FLOAT32 ? DType.COMPLEX64 : DType.COMPLEX128);
    }
    boolean hasSameBits =
        dtype.isInteger() && element.isInteger() && dtype.byteSize() == element.byteSize();
    return hasSameBits || dtype == element ? x.detach() : x.astype(element);
  }

  /** Reads and closes what {@link #converted} gave. */
  static <A> A toArray(Tensor converted, DType element, IntFunction<A> allocate) {
    try (converted) {
      long bytes = converted.byteSize();
      long length = bytes / element.byteSize();
      if (length > MAX_LENGTH) {
        throw new StitchJitException.Value(converted + " is too large for an array");
      }
      // The array is pinned during the read, which holds up the collector.
      converted.await();
      A array = allocate.apply((int) length);
      Message.to(READ).put(converted).bulk(array, bytes).values();
      return array;
    }
  }

  /** Returns the part of a buffer that a tensor will fill, and moves the position past it. */
  static ByteBuffer claim(ByteBuffer buffer, Tensor x) {
    requireNativeOrder(buffer, x.dtype());
    if (buffer.isReadOnly()) {
      throw new ReadOnlyBufferException();
    }
    long bytes = x.byteSize();
    if (bytes > buffer.remaining()) {
      throw new StitchJitException.Value(
          x + " needs " + bytes + " bytes, but the buffer has " + buffer.remaining());
    }
    ByteBuffer part = buffer.slice(buffer.position(), (int) bytes);
    buffer.position(buffer.position() + (int) bytes);
    return part;
  }

  static void fill(ByteBuffer part, Tensor x) {
    x.await();
    Message.to(READ).put(x).bulk(part, 0, part.capacity()).values();
  }

  private static void requireNativeOrder(ByteBuffer buffer, DType dtype) {
    if (dtype.byteSize() > 1 && buffer.order() != ByteOrder.nativeOrder()) {
      String complaint = " needs order(ByteOrder.nativeOrder()), but is " + buffer.order();
      throw new StitchJitException.Value("a buffer of " + dtype + complaint);
    }
  }
}
