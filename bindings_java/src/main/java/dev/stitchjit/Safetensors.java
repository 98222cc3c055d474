package dev.stitchjit;

import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Files of named tensors, which PyTorch and others read too. */
public final class Safetensors {
  private Safetensors() {}

  /** Computes tensors, and writes them. The path holds the old file or the whole new one. */
  public static void save(Path path, Map<String, Tensor> tensors) {
    save(path, tensors, Map.of());
  }

  /** The same, with metadata. */
  public static void save(Path path, Map<String, Tensor> tensors, Map<String, String> metadata) {
    Message.to("save_safetensors")
        .put(path)
        .put(tensors.keySet().toArray(String[]::new))
        .put(tensors.values())
        .put(metadata.keySet().toArray(String[]::new))
        .put(metadata.values().toArray(String[]::new))
        .values();
  }

  /**
   * Reads all of a file's tensors. The path may also be a sharded checkpoint's index file, or a
   * folder with one checkpoint. Floats of 8 or 4 bits become bfloat16, which holds them exactly.
   */
  public static Map<String, Tensor> load(Path path) {
    return load(path, null);
  }

  /** The same, onto a device. */
  public static Map<String, Tensor> load(Path path, Device device) {
    List<Object> found = Message.to("load_safetensors").put(path).put(device).values();
    Map<String, Tensor> tensors = new LinkedHashMap<>();
    int count = found.size() / 2;
    for (int i = 0; i < count; i++) {
      tensors.put((String) found.get(count + i), (Tensor) found.get(i));
    }
    return tensors;
  }

  /** Reads only a file's metadata. */
  public static Map<String, String> metadata(Path path) {
    List<String> found = Message.to("safetensors_metadata").put(path).values(String.class);
    Map<String, String> metadata = new LinkedHashMap<>();
    for (int i = 0; i < found.size(); i += 2) {
      metadata.put(found.get(i), found.get(i + 1));
    }
    return metadata;
  }
}
