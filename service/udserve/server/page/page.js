import { fillMenu, labelOf } from "./models.js";
import { render, save } from "./sentence.js";

const PAGE_SIZE = 25;
const element = (id) => document.getElementById(id);
const counted = (count) => `${count.toLocaleString("en")} ${count === 1 ? "sentence" : "sentences"}`;
let models = null; // their details, by name
let shown = null; // the request on display, and its sentences
let running = null; // cancels the request that is under way

async function call(path, options = {}) {
  // A header holds bytes, and the server compares them with the key's UTF-8.
  const key = String.fromCharCode(...new TextEncoder().encode(element("key").value));
  const headers = { "Content-Type": "text/plain", ...(key && { Authorization: `Bearer ${key}` }) };
  const reply = await fetch(path, { ...options, headers }).catch(explain);
  if (reply.ok) return reply.blob().catch(explain);
  if (reply.status === 401) {
    element("key-form").hidden = false;
    throw new Error(key ? "The server refused that API key." : "This server needs an API key.");
  }
  const problem = await reply.json().catch(() => ({}));
  throw new Error(problem.detail ?? `The server answered ${reply.status}.`);
}

function explain(error) {
  if (error.name === "AbortError") throw error;
  throw new Error("The server cannot be reached. Check that it is running, and try again.");
}

const readJson = async (blob) => JSON.parse(await blob.text());
const pathOf = ({ model }) => `process?model=${encodeURIComponent(model)}`;
const send = (request, output, signal) =>
  call(`${pathOf(request)}&output=${output}`, { method: "POST", body: request.text, signal });

async function currentRequest() {
  if (!models) await listModels();
  const request = { model: element("model").value, text: element("text").value };
  if (!request.model) throw new Error("No model that is ready matches the search.");
  if (!request.text.trim()) throw new Error("There is no text to parse.");
  return request;
}

async function listModels() {
  const listing = await readJson(await call("models"));
  models = listing.details;
  const chosen = history.state?.model;
  fillMenu(element("model"), models, element("search").value, chosen === "auto" || chosen in models ? chosen : listing.default_model);
  say("");
}

function search() {
  if (!models) return;
  fillMenu(element("model"), models, element("search").value, history.state?.model ?? element("model").value);
  rememberModel();
}

function rememberModel() {
  if (element("model").value) history.replaceState({ model: element("model").value }, "");
}

async function parse() {
  running?.abort();
  const { signal } = (running = new AbortController());
  shown = null;
  element("sentences").replaceChildren();
  element("download").disabled = element("more").hidden = element("command").hidden = true;
  element("cancel").hidden = false;
  try {
    const request = await currentRequest();
    say("Parsing…");
    const { model, sentences } = (await readJson(await send(request, "json", signal))).documents[0];
    signal.throwIfAborted();
    shown = { request, sentences };
    element("download").disabled = false;
    showMore();
    say(`${counted(sentences.length)}, by ${model in models ? labelOf(model, models[model]) : model}`);
  } finally {
    if (running.signal === signal) element("cancel").hidden = true;
  }
}

function cancel() {
  running.abort();
  element("parse").focus();
  say("Cancelled.");
}

// Returns the first sentence that it adds.
function showMore() {
  const list = element("sentences");
  const start = list.children.length;
  const sentences = shown.sentences.slice(start, start + PAGE_SIZE);
  list.append(...sentences.map((sentence, index) => render(sentence, start + index + 1)));
  const left = shown.sentences.length - list.children.length;
  Object.assign(element("more"), { hidden: !left, textContent: `Show more (${counted(left)} left)` });
  return list.children[start];
}

async function copyCurl() {
  const request = await currentRequest();
  const quoted = (text) => `'${text.replaceAll("'", "'\\''")}'`;
  const key = element("key").value ? ' -H "Authorization: Bearer $UDSERVE_API_KEY"' : "";
  const url = new URL(pathOf(request), location).href;
  // Through a pipe, because curl would take a text that starts with @ for a file's name.
  const command = `printf %s ${quoted(request.text)} | curl -H 'Content-Type: text/plain'${key} --data-binary @- ${quoted(url)}`;
  element("curl").textContent = command;
  element("command").hidden = false;
  getSelection().selectAllChildren(element("curl"));
  await navigator.clipboard?.writeText(command); // browsers offer it only on https and localhost
  say(navigator.clipboard ? "Copied." : "The command is selected; copy it with your keyboard.");
}

function say(message, className = "") {
  Object.assign(element("status"), { textContent: message, className });
}

const reporting = (action) => (event) => {
  event?.preventDefault();
  action().catch((error) => error.name === "AbortError" || say(error.message, "error"));
};

element("key-form").onsubmit = reporting(listModels);
element("search").oninput = search;
element("model").onchange = rememberModel;
element("form").onsubmit = reporting(parse);
element("cancel").onclick = cancel;
element("copy").onclick = reporting(copyCurl);
element("close").onclick = () => (element("command").hidden = true);
element("download").onclick = reporting(async () => save("parsed.conllu", await send(shown.request, "conllu")));
element("more").onclick = () => showMore().focus();
reporting(listModels)();
