// A mocha reporter that writes qarail's report beside this file.
"use strict";

const { openSync, writeSync } = require("fs");
const { join } = require("path");

// Tests replace this with a fake, so the real one is kept from the start.
const stringify = JSON.stringify;

module.exports = function Reporter(runner) {
  const report = openSync(join(__dirname, "events.jsonl"), "a");
  const finished = new Set();

  function emit(event, fields) {
    // Half of a surrogate pair is valid in JavaScript, but not in the report.
    const wellFormed = (_key, value) => (typeof value === "string" ? Buffer.from(value).toString() : value);
    writeSync(report, stringify({ event, ...fields }, wellFormed) + "\n");
  }

  function identify(test) {
    return { file: test.file || (test.parent && test.parent.file) || "", name: test.fullTitle() };
  }

  function finish(test, status, message) {
    finished.add(test);
    emit("test", { ...identify(test), status, message });
    process.stdout.write(".");
  }

  runner.on("test", (test) => emit("start", identify(test)));
  runner.on("pending", (test) => finish(test, "Skipped"));
  runner.on("pass", (test) => finish(test, test.currentRetry() > 0 ? "Retried" : "Passed"));
  runner.on("fail", (test, error) => {
    const message = `${(error && error.name) || "Error"}: ${error && error.message}`.slice(0, 4000);
    finish(test, "Failed", message);
    // mocha drops the tests that a failed hook was to prepare.
    if (test.type === "hook" && test.parent && test.parent.eachTest) {
      test.parent.eachTest((dropped) => {
        if (!finished.has(dropped) && !dropped.isPending()) finish(dropped, "Broken", message);
      });
    }
  });
  runner.on("end", () => emit("end", { is_complete: true }));
};
