// A reporter for node:test that yields qarail's report.
import { isAbsolute, resolve } from "node:path";

function line(event, fields) {
  // Half of a surrogate pair is valid in JavaScript, but not in the report.
  const wellFormed = (_key, value) => (typeof value === "string" ? Buffer.from(value).toString() : value);
  return JSON.stringify({ event, ...fields }, wellFormed) + "\n";
}

function describe(error) {
  const cause = error?.cause ?? error;
  const text = typeof cause === "object" && cause !== null ? `${cause.name}: ${cause.message}` : `${cause}`;
  return text.slice(0, 4000);
}

function statusOf(type, data) {
  if (data.skip !== undefined && data.skip !== false) return "Skipped";
  if (data.todo !== undefined && data.todo !== false) return "Skipped";
  if (type === "test:fail") return "Failed";
  return data.attempt > 0 ? "Retried" : "Passed";
}

export default async function* report(source) {
  // The names of the test that is being reported and of those around it.
  const names = [];
  const errorOutput = new Map();
  for await (const { type, data } of source) {
    if (type === "test:start") {
      names.length = data.nesting;
      names.push(data.name);
    } else if (type === "test:stderr") {
      const file = resolve(data.file ?? "");
      errorOutput.set(file, ((errorOutput.get(file) ?? "") + data.message).slice(-4000));
    } else if (type === "test:pass" || type === "test:fail") {
      const file = (data.file ?? (isAbsolute(data.name) ? data.name : "")).replace(/^file:\/\//, "");
      // A file is reported as a test if it has none, cannot be loaded, or dies.
      if (data.nesting === 0 && resolve(data.name) === file) {
        const printed = errorOutput.get(file) ?? describe(data.details.error);
        const message = printed.slice(Math.max(0, printed.search(/^\S*Error\b/m)));
        if (type === "test:fail") yield line("unloaded", { file, message });
        continue;
      }
      const isSuite = data.details?.type === "suite";
      if (isSuite && (type === "test:pass" || data.details.error?.failureType === "subtestsFailed")) continue;
      const name = [...names.slice(0, data.nesting), data.name].join(" > ");
      const message = type === "test:fail" ? describe(data.details.error) : "";
      yield line("test", { file, name, status: statusOf(type, data), message });
    }
  }
  yield line("end", { is_complete: true });
}
