// JSON Schemas as tables of fields, and their descriptions as text.

import { html } from "../basics/dom.js";

/** Text in which backticks mark code. */
export const inline = (text = "") =>
  text.split("`").map((part, at) => (at % 2 ? html("code", {}, part) : part));

export const paragraphs = (text = "") =>
  text.split(/\n\s*\n/).filter(Boolean).map((part) => html("p", {}, inline(part)));

export const nameOf = (schema) => schema.$ref?.split("/").at(-1);

function typeOf(schema) {
  const either = (options) => options.flatMap((option, at) => [at ? " | " : null, option]);
  if (schema.$ref) return html("a", { href: `#${nameOf(schema)}` }, nameOf(schema));
  if (schema.anyOf) return either(schema.anyOf.map(typeOf));
  if (schema.enum || "const" in schema) {
    return either((schema.enum ?? [schema.const]).map((value) => JSON.stringify(value)));
  }
  return schema.type === "array" ? ["[", typeOf(schema.items), "]"] : either([schema.type].flat());
}

/** `fields` are `{name, schema, required}`. Only what is sent shows which are required. */
export function fieldTable(fields, { sent }) {
  const row = ({ name, schema, required }) =>
    html(
      "tr",
      {},
      html("th", { scope: "row" }, name, sent && required && html("small", {}, " required")),
      html("td", { class: "type" }, typeOf(schema)),
      html(
        "td",
        {},
        inline(schema.description),
        schema.default != null && [" Default: ", html("code", {}, JSON.stringify(schema.default))],
      ),
    );
  return html("table", {}, fields.map(row));
}

export const fieldsOf = ({ properties, required = [] }) =>
  Object.entries(properties).map(([name, schema]) => ({
    name,
    schema,
    required: required.includes(name),
  }));
