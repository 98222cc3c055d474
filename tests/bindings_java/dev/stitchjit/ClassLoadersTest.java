package dev.stitchjit;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** An application server loads the library anew for each deployment, on threads that live on. */
class ClassLoadersTest {
  private static final String JNI = "libstitchjit_java.so";
  private static final String FOLDER = "stitchjit.library.dir";

  /** It closes nothing, and keeps a tensor in a static field. */
  public static final class Application implements Callable<Float> {
    private static final Tensor WEIGHT;

    static {
      StitchJit.configure(new Settings().numThreads(1));
      WEIGHT = Tensor.ones(1 << 20);
    }

    @Override
    public Float call() throws Exception {
      return WEIGHT.multiply(2).sum().toFloatArrayAsync().get()[0];
    }
  }

  @Test
  void aCollectedLoaderLeavesNoThreadAndNoLibrary(@TempDir Path folder) throws Exception {
    // The one library that all loaders share stays, with its thread for callbacks.
    Tensor.ones(1).whenReady().get();
    List<Path> before = threads();
    for (int i = 0; i < 3; i++) {
      deploy(Files.createDirectory(folder.resolve("deployment" + i)));
    }
    assertTrue(isMapped(folder));
    long deadline = System.nanoTime() + TimeUnit.MINUTES.toNanos(1);
    while ((isMapped(folder) || !newThreads(before).isEmpty()) && System.nanoTime() < deadline) {
      System.gc();
      Thread.sleep(200);
    }
    assertEquals(List.of(), newThreads(before));
    assertTrue(!isMapped(folder));
  }

  private static void deploy(Path folder) throws Exception {
    String shared = System.getProperty(FOLDER);
    Files.copy(Path.of(shared, JNI), folder.resolve(JNI));
    URL[] path = {locationOf(Tensor.class), locationOf(Application.class)};
    Thread thread = Thread.currentThread();
    ClassLoader context = thread.getContextClassLoader();
    try (var loader = new URLClassLoader(path, ClassLoader.getPlatformClassLoader())) {
      System.setProperty(FOLDER, folder.toString());
      thread.setContextClassLoader(loader);
      Object application =
          loader.loadClass(Application.class.getName()).getConstructor().newInstance();
      assertEquals((float) (2 << 20), ((Callable<?>) application).call());
    } finally {
      thread.setContextClassLoader(context);
      System.setProperty(FOLDER, shared);
    }
  }

  private static URL locationOf(Class<?> type) {
    return type.getProtectionDomain().getCodeSource().getLocation();
  }

  private static boolean isMapped(Path folder) throws IOException {
    return Files.readString(Path.of("/proc/self/maps")).contains(folder.toRealPath().toString());
  }

  private static List<Path> threads() throws IOException {
    try (Stream<Path> tasks = Files.list(Path.of("/proc/self/task"))) {
      return tasks.toList();
    }
  }

  /** By name, without those that the VM starts for its collector and its compilers. */
  private static List<String> newThreads(List<Path> before) throws IOException {
    List<String> names = new ArrayList<>();
    for (Path thread : threads()) {
      try {
        String name = Files.readString(thread.resolve("comm")).strip();
        if (!before.contains(thread) && !name.matches("(GC|G1|C1|C2) .*")) {
          names.add(name);
        }
      } catch (IOException e) {
        // It has just ended.
      }
    }
    return names;
  }
}
