import assert from "node:assert/strict";
import { loadConfig } from "/app/config.mjs";

const db = { url: "pg://localhost", poolSize: 4, maxIdleSeconds: 30, password: "" };
const plain = { port: 8080, compress: true, banner: "Welcome", origins: ["localhost", "intranet"], db };
const check = (name, input, changes) => assert.deepEqual(loadConfig(input), { ...plain, ...changes }, name);

const falsy = { port: 0, compress: false, banner: "" };
check("falsy values", { file: falsy }, falsy);
check("null", { file: { port: null, db: { url: null, poolSize: 9 } } }, { db: { ...db, poolSize: 9 } });
check("a long name", { env: { APP_DB__MAX_IDLE_SECONDS: "0" } }, { db: { ...db, maxIdleSeconds: 0 } });
check("text that looks like a number", { env: { APP_DB__PASSWORD: "007" } }, { db: { ...db, password: "007" } });
check("foreign variables", { env: { APP_DB: "x", APP_CONSTRUCTOR: "x", APP_ORIGINS__LENGTH: "1", WEB_PORT: "1" } }, {});
check("equals signs", { args: ["--db.url=pg://h?a=b=c"] }, { db: { ...db, url: "pg://h?a=b=c" } });
check("an empty list", { args: ["--origins=", "--compress=false"] }, { origins: [], compress: false });
check("precedence", { file: { port: 1 }, env: { APP_PORT: "2" }, args: ["--port=3", "--port=4"] }, { port: 4 });
for (const arg of ["--port=", "--port=1e3", "--port=8x", "--compress=yes", "--db=x", "--toString=x", "--db.nope=1"]) {
  assert.throws(() => loadConfig({ args: [arg] }), `${arg} is refused`);
}

const file = { origins: ["a"] };
check("an array replaces", { file }, { origins: ["a"] });
loadConfig({ file }).origins.push("b");
assert.deepEqual(file, { origins: ["a"] }, "the result shares nothing with the file");
loadConfig().origins.pop();
loadConfig().db.poolSize = 99;
check("results share nothing", undefined, {});

process.exit(42);
