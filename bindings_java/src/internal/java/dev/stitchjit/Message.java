package dev.stitchjit;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Objects;

/**
 * Writes a request in the format of bindings_common/message.h, runs it, and reads the reply.
 *
 * <p>A thread lends its one spare message to each call. Should an argument make calls of its own,
 * as a lazy list may, or should it throw, the next call gets a new message.
 */
final class Message {
  private static final int CELL = 16;
  private static final int NONE = 0;
  private static final int BOOL = 1;
  private static final int INTEGER = 2;
  private static final int REAL = 4;
  private static final int HANDLE = 5;
  private static final int LIST = 6;
  private static final int TEXT = 7;
  private static final long NOTHING = 0;
  private static final long FAILED = -2;

  /** Ops allocate little, so only some of them ask how much native memory is in use. */
  private static final int OPS_PER_POLL = 256;

  private final ThreadState thread;

  /** Keeps the collector from closing the arguments before the call has them. */
  private final List<Resource> arguments = new ArrayList<>();

  private ByteBuffer cells;
  private long address;
  private int end; // 0 between calls.
  private Object array;
  private long offset;
  private long bytes;
  private int opsUntilPoll;

  private Message(ThreadState thread) {
    this.thread = thread;
    allocate(64 * CELL);
  }

  static Message to(int function) {
    ThreadState thread = ThreadState.current();
    Message message = thread.spare;
    if (message == null || message.end != 0) {
      message = new Message(thread);
      thread.spare = message;
    }
    message.cells.putInt(0, function).putInt(4, thread.recordsGradients ? 1 : 0);
    message.end = CELL;
    return message;
  }

  static Message to(String function) {
    return to(Native.function(function));
  }

  Message putNone() {
    return cell(NONE, 0);
  }

  Message put(boolean flag) {
    return cell(BOOL, flag ? 1 : 0);
  }

  Message put(long integer) {
    return cell(INTEGER, integer);
  }

  Message put(double real) {
    return cell(REAL, Double.doubleToRawLongBits(real));
  }

  Message put(Resource resource) {
    if (resource == null) {
      return putNone();
    }
    arguments.add(resource);
    return cell(HANDLE, resource.handle.number);
  }

  Message put(DType dtype) {
    return put(dtype == null ? 0 : dtype.code());
  }

  Message put(Device device) {
    return put(device == null ? null : device.name());
  }

  /** A path of any file system but the default is refused. */
  Message put(Path path) {
    return put(path == null ? null : path.toFile().getPath());
  }

  Message put(String text) {
    if (text == null) {
      return putNone();
    }
    byte[] utf8 = text.getBytes(StandardCharsets.UTF_8);
    cell(TEXT, utf8.length);
    int start = reserve(padded(utf8.length));
    cells.put(start, utf8);
    return this;
  }

  Message put(long[] integers) {
    if (integers == null) {
      return putNone();
    }
    list(integers.length);
    for (long integer : integers) {
      put(integer);
    }
    return this;
  }

  Message put(Collection<Tensor> tensors) {
    if (tensors == null) {
      return putNone();
    }
    Tensor[] items = tensors.toArray(Tensor[]::new);
    list(items.length);
    for (Tensor item : items) {
      put(item);
    }
    return this;
  }

  Message put(String[] texts) {
    list(texts.length);
    for (String text : texts) {
      put(text);
    }
    return this;
  }

  /** The next so many values are its items. */
  Message list(int count) {
    return cell(LIST, count);
  }

  /** The start of a primitive array, for the function to read or write. */
  Message bulk(Object primitives, long byteCount) {
    array = primitives;
    offset = 0;
    bytes = byteCount;
    return this;
  }

  /** The same for a part of a buffer that is direct, or has an accessible array. */
  Message bulk(ByteBuffer buffer, int position, int byteCount) {
    Objects.checkFromIndexSize(position, byteCount, buffer.capacity());
    bulk(buffer.isDirect() ? buffer : buffer.array(), byteCount);
    offset = position + (buffer.isDirect() ? Native.address(buffer) : buffer.arrayOffset());
    return this;
  }

  /** Runs an op. */
  Tensor tensor() {
    boolean hasBulk = array != null;
    Tensor result = thread.adopt(run());
    if (hasBulk || --opsUntilPoll < 0) {
      opsUntilPoll = OPS_PER_POLL;
      Reclaimer.poll();
    }
    return result;
  }

  /** Runs any function. Each value is a Boolean, Long, String, Tensor, List or null. */
  List<Object> values() {
    long outcome = run();
    List<Object> values = new ArrayList<>();
    if (outcome > NOTHING) {
      values.add(thread.adopt(outcome));
    } else if (outcome != NOTHING) {
      readReply(values);
    }
    Reclaimer.poll();
    return values;
  }

  <T> List<T> values(Class<T> type) {
    return values().stream().map(type::cast).toList();
  }

  <T> T value(Class<T> type) {
    return type.cast(values().get(0));
  }

  /** If memory runs out, it tries once more after a collection. */
  private long run() {
    cells.putLong(8, end / CELL - 1);
    try {
      for (boolean isFirst = true; ; isFirst = false) {
        long outcome = cross();
        if (outcome != FAILED) {
          return outcome;
        }
        List<Object> why = readReply(new ArrayList<>());
        var failure =
            StitchJitException.of((Long) why.get(0), (String) why.get(1), (Long) why.get(2));
        if (!(isFirst && failure instanceof StitchJitException.Memory)) {
          throw failure;
        }
        Reclaimer.collect();
      }
    } finally {
      end = 0;
      arguments.clear();
      bulk(null, 0);
    }
  }

  private long cross() {
    if (array == null || array instanceof ByteBuffer) {
      return Native.run(thread.caller, address, null, offset, bytes);
    }
    Reclaimer.PINS.readLock().lock();
    try {
      return Native.run(thread.caller, address, array, offset, bytes);
    } finally {
      Reclaimer.PINS.readLock().unlock();
    }
  }

  private List<Object> readReply(List<Object> values) {
    ByteBuffer reply = ByteBuffer.wrap(Native.reply(thread.caller)).order(ByteOrder.nativeOrder());
    while (reply.hasRemaining()) {
      values.add(read(reply));
    }
    return values;
  }

  private Object read(ByteBuffer reply) {
    int kind = reply.getInt();
    long value = reply.position(reply.position() + 4).getLong();
    return switch (kind) {
      case BOOL -> value != 0;
      case INTEGER -> value;
      case HANDLE -> thread.adopt(value);
      case LIST -> {
        List<Object> items = new ArrayList<>();
        while (items.size() < value) {
          items.add(read(reply));
        }
        yield items;
      }
      case TEXT -> {
        int start = reply.position();
        reply.position(start + padded((int) value));
        yield new String(reply.array(), start, (int) value, StandardCharsets.UTF_8);
      }
      default -> null;
    };
  }

  private Message cell(int kind, long value) {
    int start = reserve(CELL);
    cells.putInt(start, kind).putLong(start + 8, value);
    return this;
  }

  private int reserve(int count) {
    if (count > cells.capacity() - end) {
      ByteBuffer old = cells;
      allocate(Math.multiplyExact(Math.addExact(end, count), 2));
      cells.put(0, old, 0, end);
    }
    end += count;
    return end - count;
  }

  private void allocate(int capacity) {
    cells = ByteBuffer.allocateDirect(capacity).order(ByteOrder.nativeOrder());
    address = Native.address(cells);
  }

  private static int padded(int count) {
    return (count + CELL - 1) / CELL * CELL;
  }
}
