const assert = require("node:assert/strict");
const { test } = require("node:test");
const sj = require("stitchjit");
const { assertFails, assertValues, changes, counting, fusedTest } = require("./support.cjs");

const leaf = () => sj.asarray([3, 4]).requireGrad();

function step(optimizer) {
  const loss = () => optimizer.parameters[0].square().sum();
  sj.tidy(() => optimizer.step(sj.valueAndGrad(loss, optimizer.parameters).gradients));
}

test("gradients have gradients", () => {
  const w = leaf();
  const [first] = sj.grad(w.pow(3).sum(), [w], { createGraph: true });
  assertValues(first, 27, 48);
  assertValues(sj.grad(first.sum(), [w])[0], 18, 24);
  assert.deepEqual([sj.noGrad(() => w.add(1)).requiresGrad, w.add(1).requiresGrad], [false, true]);
});

test("gradients are clipped", () => {
  const { norm, gradients } = sj.clipGradNorm([leaf()], 1);
  assertValues(norm, 5);
  assertValues(gradients[0], 0.6, 0.8);
});

test("SGD keeps its velocity", () => {
  const optimizer = new sj.SGD([leaf()], { learningRate: 0.25, momentum: 0.5 });
  step(optimizer);
  step(optimizer);
  assertValues(optimizer.parameters[0], 0, 0);
  assertFails("value", /has 0 items/, () => optimizer.step([]));
  assert.equal(optimizer.steps, 2);
});

test("Adam resumes from its state", () => {
  const [w, options] = [leaf(), { learningRate: 0.5, weightDecay: 0 }];
  const optimizer = new sj.AdamW([w], options);
  step(optimizer);
  assertValues(w, 2.5, 3.5);
  const state = optimizer.state();
  const resumed = new sj.AdamW([w.requireGrad()], options);
  resumed.loadState(state);
  assertFails("value", /square.0/, () => resumed.loadState({ ...state, "square.0": counting(3) }));
  [optimizer, resumed].forEach(step);
  assert.deepEqual(resumed.parameters[0].dataSync(), w.dataSync());
});

test("disposing of an optimiser spares its parameters", () => {
  const [optimizer, generator] = [new sj.AdamW([leaf()]), new sj.Generator(0)];
  sj.dispose({ optimizer }, generator);
  assert.ok(generator.isDisposed);
  assertValues(optimizer.parameters[0], 3, 4);
  assertFails("disposed", /means/, () => step(optimizer));
});

fusedTest("a step in a tidy is in place", () => {
  const optimizer = new sj.AdamW([sj.tidy(leaf)]);
  step(optimizer);
  step(optimizer);
  assert.equal(changes(() => [step(optimizer), sj.sync()]).buffersDonated, 3);
});

fusedTest("a long synchronous loop with no tidy holds steady", () => {
  const random = new sj.Generator(0);
  const truth = sj.keep(sj.randomNormal(random, [64, 64]).divide(8));
  const weight = sj.zeros([64, 64]).requireGrad();
  const optimizer = new sj.AdamW([weight], { weightDecay: 0 });
  let [bytes, handles, compiled, last] = [0, 0, 0, 1];
  for (let step = 0; step < 10_000; step++) {
    const x = sj.randomNormal(random, [40 + (step % 20), 64]);
    const loss = x.matmul(weight).tanh().subtract(x.matmul(truth).tanh()).square().mean();
    optimizer.learningRate = 0.01 * (1 - step / 10_000);
    optimizer.step(sj.grad(loss, [weight]));
    if (step % 10 === 0) last = loss.item();
    if (step <= 100) compiled = sj.stats().kernelsCompiled;
    bytes = Math.max(bytes, sj.stats().bytesLive);
    handles = Math.max(handles, sj.openCount());
  }
  assert.ok(last < 1e-4, `loss ${last}`);
  assert.equal(sj.stats().kernelsCompiled, compiled);
  assert.ok(bytes < 160 << 20 && handles < 50_000, `${bytes} bytes, ${handles} handles`);
});

test("small updates to a half-precision parameter add up, and are saved", () => {
  for (const Kind of [sj.AdamW, sj.SGD]) {
    const [wide, narrow] = ["float32", "bfloat16"].map((dtype) => sj.ones([1], { dtype }));
    const gradients = [wide.copy(), narrow.copy()];
    let optimizer = new Kind([wide, narrow], { learningRate: 1e-4 });
    for (let i = 0; i < 200; i++) {
      optimizer.step(gradients);
      const state = optimizer.state();
      optimizer = new Kind([wide, narrow], { learningRate: 1e-4 });
      optimizer.loadState(state);
    }
    assertValues(narrow, 0.98046875);
    const { "master.1": master, ...rest } = optimizer.state();
    assert.equal(master.item(), wide.item());
    optimizer.loadState({ ...rest, "master.0": master });
    narrow.assign(narrow.onesLike().multiply(4));
    optimizer.step(gradients);
    assertValues(narrow, 4);
  }
});
