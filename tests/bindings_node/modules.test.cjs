// The structure of the TypeScript sources, with the generated ones.
const assert = require("node:assert/strict");
const { readFileSync } = require("node:fs");
const { dirname, join, relative } = require("node:path");
const { test } = require("node:test");

const typescript = require("../../bindings_node/node_modules/typescript");

const SOURCES = join(__dirname, "../../bindings_node/src");

/** Those whose values or types a module imports or exports again. */
function importsOf(module) {
  const { importedFiles } = typescript.preProcessFile(readFileSync(`${module}.ts`, "utf8"));
  const names = importedFiles.map((file) => file.fileName).filter((name) => name.startsWith("."));
  return names.map((name) => join(dirname(module), name));
}

test("no modules import each other in a circle", () => {
  const finished = new Set();
  const visit = (module, importers) => {
    const chain = [...importers, module];
    assert.ok(!importers.includes(module), chain.map((x) => relative(SOURCES, x)).join(" -> "));
    if (finished.has(module)) return;
    for (const imported of importsOf(module)) visit(imported, chain);
    finished.add(module);
  };
  visit(join(SOURCES, "index"), []);
  assert.ok(finished.has(join(SOURCES, "generated/ops")));
});
