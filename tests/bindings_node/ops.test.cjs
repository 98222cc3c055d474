const assert = require("node:assert/strict");
const { test } = require("node:test");
const { pathToFileURL } = require("node:url");
const { inspect } = require("node:util");
const sj = require("stitchjit");
const { assertFails, assertValues, changes, counting, fusedTest } = require("./support.cjs");

sj.configure({ cpuDevices: 2 });
const x = counting(2, 3);

test("defaults and options", () => {
  assertValues(x.sum(), 15);
  assertValues(sj.sum(x, 0), 3, 5, 7);
  assertValues(x.sum([]), 0, 1, 2, 3, 4, 5);
  assert.equal(inspect(x.sum(-1, { keepdims: true, dtype: "float64" })), "Tensor(float64[2, 1])");
  assertValues(sj.var(x, 1, { correction: 1 }), 1, 1);
  assertValues(x.argmax(), 5);
  assertValues(x.clip(null, 2.5), 0, 1, 2, 2.5, 2.5, 2.5);
  assertValues(sj.where(x.less(2), -1, x), -1, -1, 2, 3, 4, 5);
  assertValues(x.get(0).pad([2], [0], { mode: "reflect" }), 2, 1, 0, 1, 2);
  assertValues(x.slice([1, 1], [2, Infinity]), 4, 5);
  assertValues(sj.einsum("ij,ij->i", [x, x]), 5, 50);
  assertValues(x.reshape([1, 1, 6]).conv(sj.ones([1, 1, 3]), null, { strides: [3] }), 3, 12);
  assertValues(sj.concat(Array(500).fill(x)).sum(), 7500);
});

test("JavaScript's operators refuse a tensor, but it still describes itself", () => {
  const sum = x.sum();
  for (const use of [
    () => sum > 1,
    () => sum * 2,
    () => sum + 1,
    () => sum == 15,
    () => -sum,
    () => Math.sqrt(sum),
    () => Float32Array.of(sum),
  ]) {
    assertFails("type", /read its value with item/, use);
  }
  assert.deepEqual([`${sum}`, String(sum), [sum].join()], Array(3).fill("float32[]"));
  assert.equal(inspect({ sum }), "{ sum: Tensor(float32[]) }");
});

test("padding names its side", () => {
  const [row, weight] = [x.reshape([1, 1, 6]), sj.ones([1, 1, 6])];
  assertValues(row.conv(weight, null, { before: [1], after: [2] }), 10, 15, 15, 14);
  assertValues(row.conv(weight, null, { before: [1] }), 10, 15);
  assert.throws(() => row.conv(weight, null, { padding: [1] }), /padding/);
  assert.throws(() => row.maxPool([2], { padding: [1] }), /padding/);
});

test("numbers adopt the dtype that they meet", () => {
  const bytes = sj.asarray(Int8Array.of(100));
  assert.equal(bytes.add(1).dtype, "int8");
  assert.equal(bytes.add(sj.scalar(1)).dtype, "int8");
  assert.equal(sj.subtract(1, x).dtype, "float32");
  assert.equal(x.multiply(sj.scalar(0, 1)).dtype, "complex64");
  assert.equal(
    sj
      .zeros([1], { dtype: "uint64" })
      .add(2n ** 64n - 1n)
      .dataSync()[0],
    2n ** 64n - 1n,
  );
  assertValues(sj.zeros([1], { dtype: "int64" }).add(-(2 ** 40) - 1), -(2 ** 40) - 1);
  assertFails("overflow", /300/, () => bytes.add(300));
});

test("a number that happens to be whole causes no compile", () => {
  sj.sync(x.multiply(0.5).add(0.5));
  assert.equal(changes(() => sj.sync(x.multiply(3).add(7))).kernelsCompiled, 0);
});

test("subscripts are NumPy's", () => {
  assertValues(x.get(1, -1), 5);
  assertValues(x.get(sj.range(), sj.range(null, null, -1)), 2, 1, 0, 5, 4, 3);
  assert.deepEqual(x.get(null, sj.ellipsis, sj.range(1)).shape, [1, 2, 2]);
  assertValues(x.get(x.greater(3)), 4, 5);
  assertValues(x.with(9, sj.range(), sj.asarray([0n, 2n])), 9, 1, 9, 9, 4, 9);
});

test("some ops have several results", () => {
  assertValues(x.topk(1).values, 2, 5);
  assertValues(x.topk(1, { axis: 0, largest: false }).indices, 0, 0, 0);
  assertValues(x.minimum(1).unique().counts, 1, 5);
  assertValues(x.greater(3).nonzero()[1], 1, 2);
});

test("a generator repeats its draws", () => {
  const generator = new sj.Generator();
  generator.counter = 2n ** 63n + 5n;
  const counter = generator.counter;
  const draw = sj.randomNormal(generator, [4]).dataSync();
  generator.counter = counter;
  assert.deepEqual(sj.randomNormal(generator, 4).dataSync(), draw);
  assertValues(sj.randomIntegers(generator, 7, 8, [2]), 7, 7);
});

test("tensors move between devices", () => {
  const moved = x.toDevice("cpu:1").add(1);
  assert.equal(moved.device, "cpu:1");
  assertValues(moved.sum(), 21);
  assert.deepEqual(sj.devices().slice(0, 2), [sj.defaultDevice(), "cpu:1"]);
  assertFails("value", /tpu/, () => x.toDevice("tpu"));
});

test("errors have kinds, and name the cause", () => {
  assertFails("value", /f32\[2,3\]/, () => x.matmul(x));
  assertFails("axis", /axis 2/, () => x.sum(2));
  assertFails("index", /take/, () => x.take(sj.asarray([7n]), 0).dataSync());
  assertFails("type", /add: b needs a tensor or a number, but got text/, () => x.add("1"));
  assertFails("type", /expandDims: axis needs an integer/, () => x.expandDims(0.5));
  assertFails("type", /asarray/, () => x.add(new Float32Array(3)));
  assertFails("type", /options such as { keepdims/, () => x.sum(1, true));
  assertFails("value", /no option keepDims/, () => x.sum(1, { keepDims: true }));
  assertFails("value", /"float" is no dtype/, () => x.astype("float"));
  assertFails("type", /reshape: takes \(shape\), but got 2 arguments/, () => x.reshape(-1, 2));
  assertFails("type", /zeros: takes \(shape, options\?\), but got 0/, () => sj.zeros());
  assertFails("type", /options come last/, () => x.sum({ keepdims: true }));
  assertValues([x].map(sj.negative)[0].sum(), -15);
  assertFails("value", /once/, () => sj.configure({}));
});

test("no argument of a wrong type crashes, or is the library's fault", () => {
  const cycle = [];
  cycle.push(cycle);
  const calling = Object.defineProperty([], 0, { get: () => x.add(1) });
  const objects = [{}, { handle: 1 }, () => 1, Symbol(), cycle, calling, new sj.Generator(0)];
  const values = [
    undefined,
    null,
    x,
    -1,
    2,
    0.5,
    NaN,
    2n ** 70n,
    "",
    true,
    [],
    [x, 1],
    [[1]],
    ...objects,
  ];
  const methods = Object.getOwnPropertyNames(sj.Tensor.prototype).filter((name) =>
    Object.hasOwn(sj, name),
  );
  assert.ok(methods.length > 140);
  for (const name of methods) {
    for (const [i, a] of values.entries()) {
      const given = [values[(i * 7) % 5], a, values[(i * 5 + 1) % values.length], a];
      for (let count = 1; count <= given.length; count++) {
        try {
          sj.tidy(() => void sj[name](...given.slice(0, count)));
        } catch (error) {
          assert.ok(
            error instanceof sj.StitchJitError && error.kind !== "internal",
            `${name}: ${error}`,
          );
        }
      }
    }
  }
});

fusedTest("plans are explained", () => {
  assert.match(sj.explain(x.tanh()), /tanh/);
  assert.match(sj.explainDot({ y: [x.tanh()] }), /^digraph/);
  assert.equal(sj.version(), require("stitchjit/package.json").version);
});

test("the ES module has the same exports", async () => {
  const module = await import(new URL("module.mjs", pathToFileURL(require.resolve("stitchjit"))));
  for (const name of Object.keys(sj)) assert.equal(module[name], sj[name], name);
  assert.equal(module.default, sj);
});
