// A form that sends a route's examples, or the reader's own request, to this server.

import { html } from "../basics/dom.js";

const quoted = (text) => `'${text.replaceAll("'", "'\\''")}'`;

/** Indented JSON with each list of cards or moves on one line. */
const pretty = (value) =>
  JSON.stringify(value, null, 2).replace(/\[\n[^[\]{}]*\]/g, (list) =>
    list.replace(/,\n\s*/g, ", ").replace(/\n\s*/g, ""),
  );

function addressOf(path, inputs) {
  const query = new URLSearchParams();
  for (const { name, value } of inputs) {
    if (path.includes(`{${name}}`)) path = path.replace(`{${name}}`, encodeURIComponent(value));
    else if (value) query.set(name, value);
  }
  return new URL(`.${path}${String(query) && `?${query}`}`, location.href).href;
}

async function send(address, body) {
  const post = { method: "POST", headers: { "Content-Type": "application/json" }, body };
  const started = performance.now();
  try {
    const response = await fetch(address, body === undefined ? {} : post);
    const text = pretty(await response.json());
    return [`${response.status} in ${Math.round(performance.now() - started)} ms`, text];
  } catch {
    return ["No answer from the server", ""];
  }
}

export function trial(path, operation) {
  const examples = Object.values(operation.requestBody?.content["application/json"].examples ?? {});
  const inputs = (operation.parameters ?? []).map(({ name, schema }) =>
    html("input", { name, value: schema.examples?.[0] ?? schema.default ?? "" }),
  );
  const body = examples.length ? html("textarea", { "aria-label": "Body", spellcheck: "false" }) : null;
  const [command, answer] = [html("pre", { class: "curl" }), html("pre", { class: "answer" })];
  const status = html("output");
  let sending = null; // the request whose answer is awaited

  /** Show the request as it now stands, and no answer to an earlier one. */
  function showCommand() {
    sending = null;
    status.value = answer.textContent = "";
    const json = body?.value.replace(/\n\s*/g, " ");
    const data = body ? ` -H 'Content-Type: application/json' -d ${quoted(json)}` : "";
    command.textContent = `curl ${quoted(addressOf(path, inputs))}${data}`;
  }

  function choose(index) {
    body.value = pretty(examples[index].value);
    body.rows = Math.min(body.value.split("\n").length, 14);
    showCommand();
  }

  async function submit(event) {
    event.preventDefault();
    status.value = "Sending…";
    answer.textContent = "";
    const request = (sending = send(addressOf(path, inputs), body?.value));
    const reply = await request;
    if (request === sending) [status.value, answer.textContent] = reply;
  }

  const change = (event) => choose(event.target.selectedIndex);
  const options = examples.map(({ summary }) => html("option", {}, summary));
  if (body) choose(0);
  else showCommand();
  return html(
    "form",
    { submit, input: showCommand },
    body && html("select", { "aria-label": "Example", change }, options),
    inputs.map((input) => html("label", {}, input.name, input)),
    body,
    command,
    html("div", {}, html("button", {}, "Send"), status),
    answer,
  );
}
