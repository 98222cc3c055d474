const assert = require("node:assert/strict");
const { test } = require("node:test");
const sj = require("stitchjit");

// 0, 1, 2 and so on, in memory.
const counting = (...shape) =>
  sj.asarray(
    Float32Array.from({ length: sj.zeros(shape).size }, (_, i) => i),
    { shape },
  );

function assertValues(x, ...expected) {
  const actual = Array.from(x.dataSync(), Number);
  const near = actual.map((value, i) =>
    Math.abs(value - expected[i]) < 1e-5 ? expected[i] : value,
  );
  assert.deepEqual(near, expected);
}

const assertFails = (kind, message, call) =>
  assert.throws(call, { name: "StitchJitError", kind, message });

function changes(work) {
  sj.sync();
  const before = sj.stats();
  work();
  return Object.fromEntries(
    Object.entries(sj.stats()).map(([name, n]) => [name, n - before[name]]),
  );
}

// A test that counts plans or kernels. It is part of the run in which every trace is planned.
const fusedTest = (...given) => process.env.STITCHJIT_TIERS === "fused" && test(...given);

module.exports = { assertFails, assertValues, changes, counting, fusedTest };
