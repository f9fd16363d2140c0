// Draws the API's reference from its OpenAPI document.

import { byId, html } from "../basics/dom.js";
import { trial } from "./trial.js";

const spec = await (await fetch("openapi.json")).json();
const { schemas } = spec.components;
const shown = new Set();

/** Text in which backticks mark code. */
const inline = (text = "") =>
  text.split("`").map((part, at) => (at % 2 ? html("code", {}, part) : part));

const paragraphs = (text = "") =>
  text.split(/\n\s*\n/).filter(Boolean).map((part) => html("p", {}, inline(part)));

const nameOf = (schema) => schema.$ref?.split("/").at(-1);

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
function fieldTable(fields, { sent }) {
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

const fieldsOf = ({ properties, required = [] }) =>
  Object.entries(properties).map(([name, schema]) => ({
    name,
    schema,
    required: required.includes(name),
  }));

/** A body's fields. Its schema gets no section of its own, so links to it lead to the first use. */
function bodyTable(holder, sent) {
  const name = nameOf(holder.content["application/json"].schema);
  const table = fieldTable(fieldsOf(schemas[name]), { sent });
  if (!shown.has(name)) table.id = name;
  shown.add(name);
  return table;
}

function routeSection({ path, method, operation }) {
  const { 200: success, ...refusals } = operation.responses;
  const refusalRow = ([code, { description }]) =>
    html("tr", {}, html("th", { scope: "row" }, code), html("td", {}, description));
  const reference = html(
    "div",
    {},
    paragraphs(operation.description),
    operation.parameters && [html("h3", {}, "Parameters"), fieldTable(operation.parameters, { sent: true })],
    operation.requestBody && [html("h3", {}, "Body"), bodyTable(operation.requestBody, true)],
    html("h3", {}, "Answer"),
    bodyTable(success, false),
    Object.keys(refusals).length > 0 && [
      html("h3", {}, "Refusals"),
      html("table", {}, Object.entries(refusals).map(refusalRow)),
    ],
  );
  const heading = html("h2", {}, operation.summary, " ", html("code", {}, `${method} ${path}`));
  return html("section", { id: operation.operationId, class: "route" }, heading, reference, trial(path, operation));
}

function schemaSection([name, schema]) {
  const table = fieldTable(fieldsOf(schema), { sent: schema.additionalProperties === false });
  return html("section", { id: name }, html("h2", {}, name), paragraphs(schema.description), table);
}

const routes = Object.entries(spec.paths).flatMap(([path, methods]) =>
  Object.entries(methods).map(([method, operation]) => ({ path, method: method.toUpperCase(), operation })),
);
byId("contents").append(
  ...routes.map(({ operation }) => html("a", { href: `#${operation.operationId}` }, operation.summary)),
);
byId("reference").append(
  html("h1", {}, `${spec.info.title} `, html("small", {}, spec.info.version)),
  ...paragraphs(spec.info.description),
  ...routes.map(routeSection),
  ...Object.entries(schemas).filter(([name]) => !shown.has(name)).map(schemaSection),
);
byId(location.hash.slice(1))?.scrollIntoView();
