// Node's side of contest.py. It prints lines of a name and seconds.
const assert = require("node:assert/strict");
const { randomBytes } = require("node:crypto");
const sj = require("stitchjit");

const [task, seconds, file] = process.argv.slice(2);
const keepdims = { keepdims: true };
const [HEIGHT, WIDTH] = [2988, 5312];

function normalise(x, axis) {
  const centred = x.subtract(x.mean(axis, keepdims));
  return centred.divide(centred.multiply(centred).mean(axis, keepdims).add(1e-5).sqrt());
}

// As in bench/gpu/workloads.cc.
const formulas = {
  tanh: (x) => [x.multiply(5).tanh()],
  bias_gelu(x, bias) {
    const y = x.add(bias);
    return [y.multiply(0.5).multiply(y.multiply(Math.sqrt(0.5)).erf().add(1))];
  },
  residual_norm: (x, y, bias, scale, shift) => [
    normalise(x.add(y).add(bias), -1).multiply(scale).add(shift),
  ],
  masked_softmax(x, mask) {
    const scores = sj.where(mask, x.multiply(0.125), -1e9);
    const weights = scores.subtract(scores.max(-1, keepdims)).exp();
    return [weights.divide(weights.sum(-1, keepdims))];
  },
  gated_rms_norm(x, gate, scale) {
    const normal = x.divide(x.multiply(x).mean(-1, keepdims).add(1e-6).sqrt());
    return [normal.multiply(scale).multiply(gate.divide(gate.negative().exp().add(1)))];
  },
  label_log_softmax(x, labels) {
    const shifted = x.subtract(x.max(-1, keepdims));
    return [shifted.subtract(shifted.exp().sum(-1, keepdims).log()).takeAlongAxis(labels)];
  },
  norm_backward(grad, x, mean, inverse, scale) {
    const normal = x.subtract(mean).multiply(inverse);
    const scaled = grad.multiply(scale);
    const along = normal.multiply(scaled.multiply(normal).mean(-1, keepdims));
    const input = scaled.subtract(scaled.mean(-1, keepdims)).subtract(along).multiply(inverse);
    return [input, grad.multiply(normal).sum(0), grad.sum(0)];
  },
  adamw(x, mean, square, grad) {
    const m = mean.multiply(0.9).add(grad.multiply(0.1));
    const v = square.multiply(0.999).add(grad.multiply(0.001).multiply(grad));
    const change = m.multiply(0.01).divide(v.multiply(1000).sqrt().add(1e-8));
    return [x.multiply(1 - 1e-5).subtract(change), m, v];
  },
  standardise: (x) => [normalise(x, 0)],
  to_planar: (x, mean, scale) => [
    x.flip(-1).astype("float32").subtract(mean).multiply(scale).permuteDims([2, 0, 1]),
  ],
};

function time(name, count, work) {
  const lines = [];
  for (let spent = 0; spent < Number(seconds);) {
    const start = performance.now();
    work();
    const each = (performance.now() - start) / 1000;
    lines.push(`${name} ${each / count}`);
    spent += each;
  }
  console.log(lines.join("\n"));
}

const synced = (results) => () => sj.tidy(() => sj.sync(results()));

function fused() {
  const saved = sj.loadSafetensors(file);
  const inputs = Array.from({ length: 5 }, (_, i) => saved[`argument${i}`]);
  const results = () => formulas[task](...inputs);
  results().forEach((x, i) => assert.ok(x.equal(saved[`result${i}`]).all().item(), task));
  time(task, 1, synced(results));
}

function record() {
  const x = sj.asarray(new Float32Array(65536)); // Too large to run at once.
  const chain = () => {
    for (let i = 0, y = x; i < 25; i++) y = y.multiply(1.5).add(x).tanh().subtract(0.5);
  };
  // A batch is long enough to pay for its share of collections.
  const batch = (work) => () => {
    for (let i = 0; i < 10_000; i++) work();
  };
  const scoped = () => sj.tidy(chain);
  time("record_scoped", 1e6, batch(scoped));
  time("record_unscoped", 1e6, batch(chain));
}

function plainLoop(bgr, planes) {
  const pixels = HEIGHT * WIDTH;
  for (let i = 0; i < pixels; i++) {
    planes[i] = Math.fround(bgr[3 * i + 2] / 255) - 0.5;
    planes[pixels + i] = Math.fround(bgr[3 * i + 1] / 255) - 0.5;
    planes[2 * pixels + i] = Math.fround(bgr[3 * i] / 255) - 0.5;
  }
}

function image() {
  const bytes = randomBytes(HEIGHT * WIDTH * 3);
  const planes = new Float32Array(bytes.length);
  const copy = () => sj.asarray(bytes, { shape: [HEIGHT, WIDTH, 3] });
  const resident = copy();
  const planar = () => {
    const rgb = resident.flip(-1).astype("float32");
    return rgb.divide(255).subtract(0.5).permuteDims([2, 0, 1]).denseCopy();
  };
  time("image_loop", 1, () => plainLoop(bytes, planes));
  time("image_resident", 1, synced(planar));
  time("image_copy_in", 1, synced(copy));
  const result = planar();
  assert.ok(Buffer.from(result.dataSync().buffer).equals(Buffer.from(planes.buffer)), "the image");
  time("image_copy_out", 1, () => result.readInto(planes));
}

(({ record, image })[task] ?? fused)();
