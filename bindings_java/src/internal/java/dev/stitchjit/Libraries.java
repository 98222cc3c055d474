package dev.stitchjit;

import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;

/** Loads the native libraries that the jar carries. */
final class Libraries {
  private static final String JNI = "libstitchjit_java.so";

  private Libraries() {}

  static void load() {
    String folder = System.getProperty("stitchjit.library.dir");
    if (folder != null) {
      System.load(Path.of(folder, JNI).toAbsolutePath().toString());
      return;
    }
    Path parent = Path.of(System.getProperty("java.io.tmpdir")).toAbsolutePath();
    try {
      loadCopies(parent);
    } catch (IOException e) {
      String message = "cannot unpack stitchjit's libraries into java.io.tmpdir, " + parent;
      throw (Error) new UnsatisfiedLinkError(message + ": " + e).initCause(e);
    }
  }

  /** Unpacks into a private folder, and deletes that at once: a loaded library needs no file. */
  private static void loadCopies(Path parent) throws IOException {
    List<String> names;
    try (InputStream index = open("index")) {
      names = new String(index.readAllBytes(), StandardCharsets.UTF_8).lines().toList();
    }
    Path folder = Files.createTempDirectory(parent, "stitchjit");
    try {
      for (String name : names) {
        try (InputStream library = open(name)) {
          Files.copy(library, folder.resolve(name));
        }
      }
      System.load(folder.resolve(JNI).toString());
    } finally {
      for (String name : names) {
        Files.deleteIfExists(folder.resolve(name));
      }
      Files.delete(folder);
    }
  }

  private static InputStream open(String name) {
    String processor = System.getProperty("os.arch").replace("amd64", "x86_64");
    String platform = System.getProperty("os.name").toLowerCase(Locale.ROOT) + "-" + processor;
    InputStream stream = Libraries.class.getResourceAsStream("native/" + platform + "/" + name);
    if (stream == null) {
      throw new UnsatisfiedLinkError("this jar of stitchjit has no libraries for " + platform);
    }
    return stream;
  }
}
