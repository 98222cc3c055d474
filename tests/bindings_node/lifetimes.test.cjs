const assert = require("node:assert/strict");
const { execFileSync } = require("node:child_process");
const { once } = require("node:events");
const { test } = require("node:test");
const { Worker } = require("node:worker_threads");
const sj = require("stitchjit");
const { assertFails, assertValues, changes, counting, fusedTest } = require("./support.cjs");

const x = counting(3);

function worker(body) {
  const source = `(${body})(require("stitchjit"), require("node:worker_threads").parentPort)`;
  return new Worker(source, { eval: true });
}

test("use after dispose throws, and disposing twice is harmless", () => {
  const y = x.add(1);
  const recorded = y.add(1);
  y.dispose();
  y[Symbol.dispose]();
  assertFails("disposed", /add: b has been freed/, () => x.add(y));
  assertFails("disposed", /freed/, () => y.shape);
  assertValues(recorded, 2, 3, 4);
});

test("a tidy spares what it returns or keeps", () => {
  let dropped, handed, kept;
  sj.tidy(() => {
    const tree = sj.tidy(() => {
      dropped = x.add(1);
      handed = dropped.add(1);
      kept = sj.keep(handed.add(1));
      const cyclic = { x, inner: new Map([[0, [handed]]]) };
      return (cyclic.self = cyclic);
    });
    assert.ok(dropped.isDisposed && tree.x === x);
    assertValues(handed, 2, 3, 4);
  });
  assert.ok(handed.isDisposed && !x.isDisposed);
  assertValues(kept, 3, 4, 5);
});

test("a tidy that throws leaves nothing behind", () => {
  const before = sj.openCount();
  assertFails("axis", /sum/, () => sj.tidy(() => x.topk(2).values.sum(5)));
  assert.ok(sj.openCount() <= before);
  assertFails("type", /not async/, () => sj.tidy(async () => x.add(1)));
});

fusedTest("a chain fuses with no tidy", () => {
  const chain = () =>
    x.add(1).multiply(2).tanh().subtract(x).square().exp().sqrt().negative().abs().log();
  const counts = changes(() => sj.sync(chain()));
  assert.deepEqual(
    [counts.kernelsLaunched, counts.buffersAllocated + counts.buffersDonated],
    [1, 1],
  );
});

test("dropped buffers come back in a synchronous loop, however far V8's helpers lag", () => {
  const loop = (sj) => {
    const large = sj.ones([4 << 20]).add(1);
    let most = 0;
    // 3.2 GB in all.
    for (let i = 0; i < 200; i++) {
      sj.sync(large.add(i));
      most = Math.max(most, sj.stats().bytesLive);
    }
    return most;
  };
  for (const flags of [[], ["--single-threaded-gc"]]) {
    const source = `(${loop})(require("stitchjit"))`;
    const most = Number(execFileSync(process.execPath, [...flags, "--print", source]));
    assert.ok(most > 0 && most < 400 << 20, `${most} bytes`);
  }
});

test("so do dropped handles, and those in use stay", () => {
  const kept = [];
  let most = 0;
  for (let i = 0; i < 1_000_000; i++) {
    const y = x.add(i);
    if (i % 10_000 !== 0) continue;
    kept.push(y);
    most = Math.max(most, sj.openCount());
  }
  assert.ok(most < 500_000, `${most} handles`);
  kept.forEach((y, i) => assert.equal(y.dataSync()[0], i * 10_000));
});

test("workers compute at once", async () => {
  const body = async (sj, port) => port.postMessage(await sj.arange(0, 100).square().sum().data());
  const answers = await Promise.all(
    [worker(body), worker(body)].map((one) => once(one, "message")),
  );
  assert.deepEqual(answers.flat(), Array(2).fill(BigInt64Array.of(328350n)));
});

test("a worker that is terminated in the middle leaves nothing behind", async () => {
  const before = sj.stats().bytesLive;
  for (let i = 0; i < 3; i++) {
    const busy = worker((sj, port) =>
      sj.tidy(() => {
        const a = sj.asarray(new Float32Array(1 << 20), { shape: [1024, 1024] });
        for (let i = 0; i < 4; i++) a.add(i).matmul(a).data();
        port.postMessage(null);
        for (;;) sj.tidy(() => void a.add(1));
      }),
    );
    await once(busy, "message");
    await busy.terminate();
  }
  // Reads finish in order, so theirs are over after this one.
  await sj.tidy(() => sj.arange(0, 1 << 20).sum()).ready();
  assert.ok(sj.stats().bytesLive < before + (1 << 20));
});
