// Connects the plugin's functions to Ocarina: JSON is decoded and errors are mapped here.
//
// plugin.js exports any of `assertions`, `selectors`, `steps` and `inspectors`, each an object of
// functions by name. Every function gets `host` as its last argument.

// @ts-expect-error Ocarina provides it.
import * as context from "ocarina:plugin/context@1.0.0";
// @ts-expect-error Ocarina provides it.
import * as runner from "ocarina:plugin/runner@1.0.0";

import description from "./manifest.generated.js";
import * as plugin from "./plugin.js";

/**
 * `data` is `json`, decoded. An integer beyond 2^53 keeps its digits only in `text` and `json`.
 * @typedef {{text: string, json: string, readonly data: any}} Value
 */

/**
 * `expected` completes "expected …", and `actual` completes "got …".
 * @typedef {{passed: boolean, expected: string, actual?: string, notes?: string[]}} Verdict
 */

/** @typedef {typeof host} Host */

/** @type {(forms: {text: string, json: string}) => Value} */
const value = ({ text, json }) => ({
  text,
  json,
  get data() {
    return JSON.parse(json);
  },
});

/** @type {(data: unknown) => string} */
const encode = (data) => JSON.stringify(data ?? null);

const host = {
  /** @type {(name: string) => Value | undefined} */
  variable(name) {
    const found = context.variable(name);
    return found ? value(found) : undefined;
  },
  /** @type {(field: string) => any} */
  response(field) {
    const fact = context.response(field);
    return fact ? JSON.parse(fact) : undefined;
  },
  /** @type {(level: "debug" | "info" | "warn", text: string) => void} */
  log: (level, text) => context.log(level, String(text)),
  /** @type {(tool: string, args?: object) => Value} */
  callTool: (tool, args = {}) => value(runner.callTool(tool, encode(args))),
  /** @type {(method: string, params?: object) => any} */
  request: (method, params = {}) => JSON.parse(runner.request(method, encode(params))),
  /** @type {(name: string, data: unknown) => void} */
  setVariable: (name, data) => runner.setVariable(name, encode(data)),
  /** @type {(milliseconds: number) => void} */
  sleep: (milliseconds) => runner.sleep(Math.round(milliseconds)),
};

/** @type {Record<string, Record<string, Function> | undefined>} */
const tables = { ...plugin };

/** @type {(table: string, name: string, config: string, ...subject: Value[]) => any} */
function call(table, name, config, ...subject) {
  const functions = tables[table];
  if (!functions?.[name]) throw new Error(`plugin.js has no \`${name}\` under \`${table}\``);
  const result = functions[name](JSON.parse(config), ...subject, host);
  if (result instanceof Promise) throw new Error(`\`${name}\` cannot be async`);
  return result;
}

export const manifest = { describe: () => description };

export const assertion = {
  /** @type {(name: string, config: string, subject: Value) => object} */
  check(name, config, subject) {
    const { passed, expected, actual, notes = [] } = call("assertions", name, config, value(subject));
    if (typeof passed !== "boolean" || expected === undefined) {
      throw new Error(`\`${name}\` must return {passed: true or false, expected: text}`);
    }
    return { passed, expected: String(expected), actual: actual?.toString(), details: encode({ notes }) };
  },
};

export const selector = {
  /** @type {(name: string, config: string, subject: Value) => string | undefined} */
  select: (name, config, subject) => JSON.stringify(call("selectors", name, config, value(subject))),
};

export const step = {
  /** @type {(name: string, config: string) => string} */
  run: (name, config) => encode(call("steps", name, config)),
};

export const inspector = {
  /** @type {(kind: string, name: string, config: string) => string} */
  inspect: (_kind, name, config) => encode((tables.inspectors?.[name] && call("inspectors", name, config)) ?? {}),
};
