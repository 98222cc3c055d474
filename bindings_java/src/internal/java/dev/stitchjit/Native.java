package dev.stitchjit;

import java.nio.ByteBuffer;

/** The whole of the JNI; see jni.cc. It trusts the addresses and sizes that it is given. */
final class Native {
  static {
    Libraries.load();
  }

  private Native() {}

  /** The number by which a {@link Message} names a function. */
  static int function(String name) {
    int number = find(name);
    if (number < 0) {
      throw new UnsatisfiedLinkError("stitchjit's native library has no function " + name);
    }
    return number;
  }

  private static native int find(String name);

  static native long address(ByteBuffer direct);

  static native long openCaller();

  static native void closeCaller(long caller);

  static native long run(long caller, long request, Object array, long offset, long bytes);

  static native byte[] reply(long caller);

  static native void close(long handle);

  static native void closeAll(long[] handles, int count);

  static native long bytes();

  static native void watch(long handle, long token);

  static native long nextReady();
}
