// Files of tensors. These calls block. After a save, the path holds the old file or the whole new one.
import { checkOptions, columnsOf } from "./names";
import { call, type Tensor } from "./tensor";
import type { Named } from "./types";

export function saveSafetensors(
  path: string,
  tensors: Named<Tensor>,
  options: { metadata?: Named<string> } = {},
): void {
  checkOptions("saveSafetensors", options, ["metadata"]);
  const pairs = [tensors, options.metadata ?? {}].flatMap((x) => columnsOf("saveSafetensors", x));
  call("save_safetensors", path, ...pairs);
}

/**
 * The path may also be a sharded checkpoint's index file, or a folder with one checkpoint. Floats
 * of 8 or 4 bits become bfloat16, which holds them exactly.
 */
export function loadSafetensors(
  path: string,
  options: { device?: string } = {},
): Record<string, Tensor> {
  checkOptions("loadSafetensors", options, ["device"]);
  const tensors = call("load_safetensors", path, options.device);
  const names = tensors.splice(tensors.length / 2) as string[];
  return Object.fromEntries(names.map((name, i) => [name, tensors[i] as Tensor]));
}

export function safetensorsMetadata(path: string): Record<string, string> {
  const texts = call("safetensors_metadata", path) as string[];
  const keys = texts.filter((_, i) => i % 2 === 0);
  return Object.fromEntries(keys.map((key, i) => [key, texts[2 * i + 1] as string]));
}

export function saveNpy(path: string, x: Tensor): void {
  call("save_npy", path, x);
}

export function loadNpy(path: string, options: { device?: string } = {}): Tensor {
  checkOptions("loadNpy", options, ["device"]);
  return call("npy_load", options.device, path)[0] as Tensor;
}
