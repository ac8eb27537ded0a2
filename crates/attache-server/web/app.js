// Ties the page together: sessions, the model, and sending. The open session's id is the page's hash.

import { ApiError, adoptToken, call, follow } from "./api.js";
import { clear, describe, showEvent } from "./conversation.js";
import { byId, element } from "./dom.js";
import { problem } from "./remedies.js";
import { Mentions } from "./mentions.js";
import { Tray } from "./tray.js";

/** @import { Input, SessionEvent } from "./api.js" */

const text = byId("text", HTMLTextAreaElement);
const model = byId("model", HTMLSelectElement);
const picker = byId("picker", HTMLInputElement);
const menu = byId("menu", HTMLElement);
const mentions = new Mentions(text, byId("mentions", HTMLElement));
const tray = new Tray(byId("tray", HTMLElement), () => model.value, warnIfBlind);

let session = "";
let listening = new AbortController();
let title = "";
let isRunning = false;
/** @type {Input[]} */
let pending = [];
let isSending = false;
/** @type {string[]} The pieces of the draft that were pasted, in which an @ is not a mention. */
let pasted = [];
/** @type {Set<string>} */
let blindModels = new Set();

/**
 * Runs an action, and shows its error above the draft.
 * @param {() => unknown} action
 */
async function attempt(action) {
  try {
    await action();
  } catch (thrown) {
    if (thrown instanceof DOMException && thrown.name === "AbortError") return;
    byId("error", HTMLElement).replaceChildren(problem(ApiError.from(thrown)));
  }
}

/** @param {string} id A session's id, or an empty string for a new one. */
async function open(id) {
  listening.abort();
  listening = new AbortController();
  session = /^[\w-]*$/.test(id) ? id : "";
  menu.ariaExpanded = "false";
  title = "";
  isRunning = false;
  pending = [];
  clear();
  showState();
  if (session) void attempt(() => follow(session, listening.signal, observe));
  await listSessions();
}

/** @param {SessionEvent} event */
function observe(event) {
  showEvent(event);
  switch (event.type) {
    case "snapshot":
      title = event.snapshot.session.title;
      isRunning = event.snapshot.running !== null;
      pending = event.snapshot.pending;
      break;
    case "queued":
      pending.push(event.input);
      break;
    case "started":
      isRunning = true;
      pending = pending.filter(({ id }) => id !== event.input);
      if (!title) void attempt(readTitle);
      break;
    case "finished":
      // Cancelling a prompt that waits leaves the running turn as it is.
      if (event.status !== "cancelled") isRunning = false;
      pending = pending.filter(({ id }) => !event.inputs.includes(id));
      break;
    default:
      return;
  }
  showState();
}

/** A session gets its title with its first prompt. */
async function readTitle() {
  const { data } = await call("GET", `/session/${session}`);
  if (data.id !== session) return;
  title = data.title;
  showState();
}

function showState() {
  const isBusy = isRunning || pending.length > 0;
  byId("title", HTMLElement).textContent = title || "New session";
  byId("stop", HTMLElement).hidden = byId("steer", HTMLElement).hidden = !isBusy;
  byId("send", HTMLElement).textContent = isBusy ? "Queue" : "Send";
  byId("pending", HTMLElement).replaceChildren(...pending.map(renderPending));
}

/**
 * @param {Input} input
 * @returns {HTMLElement}
 */
function renderPending({ id, parts, delivery }) {
  const onclick = () => attempt(() => call("DELETE", `/session/${session}/inbox/${id}`));
  return element(
    "li",
    {},
    element("small", {}, delivery === "steer" ? "Steer" : "Queued"),
    element("span", {}, parts.map(describe).reverse().join(" · ")),
    element("button", { type: "button", onclick }, "Cancel"),
  );
}

/** @param {string} [cursor] Adds the page after this one, rather than starting again. */
async function listSessions(cursor) {
  /** @type {{data: {id: string, title: string}[], cursor: {next: string | null}}} */
  const page = await call("GET", cursor ? `/session?cursor=${cursor}` : "/session");
  const rows = page.data.map(({ id, title }) =>
    element("li", {}, element("a", { href: `#${id}`, ariaCurrent: String(id === session) }, title || "Untitled")),
  );
  byId("sessions", HTMLElement)[cursor ? "append" : "replaceChildren"](...rows);
  const older = byId("older", HTMLElement);
  older.hidden = !page.cursor.next;
  older.onclick = () => attempt(() => listSessions(page.cursor.next ?? undefined));
}

async function listModels() {
  /** @type {{data: {id: string, vision: boolean | null}[], default: string | null}} */
  const models = await call("GET", "/model");
  blindModels = new Set(models.data.filter(({ vision }) => vision === false).map(({ id }) => id));
  if (!models.default) model.append(new Option("No model is set", ""));
  model.append(...models.data.map(({ id }) => new Option(id, id, false, id === models.default)));
}

function warnIfBlind() {
  const isBlind = blindModels.has(model.value) && tray.items.some((item) => item.hasImages);
  byId("warning", HTMLElement).textContent = isBlind ? "This model does not take images." : "";
}

/**
 * Nothing leaves the draft until the server has the prompt on disk.
 * @param {"queue" | "steer"} delivery
 */
async function send(delivery) {
  const [words, items] = [text.value, [...tray.items]];
  if (isSending || (words.trim() === "" && items.length === 0)) return;
  isSending = true;
  byId("error", HTMLElement).replaceChildren();
  await attempt(async () => {
    const files = await tray.files(items);
    if (!session) {
      const { data } = await call("POST", "/session");
      history.pushState(null, "", `#${data.id}`);
      await open(data.id);
    }
    const typed = pasted.reduce((rest, piece) => rest.replace(piece, () => piece.replaceAll("@", " ")), words);
    const prompt = { text: words, typed, files };
    await call("POST", `/session/${session}/prompt`, { prompt, delivery, model: model.value || undefined });
    if (text.value.startsWith(words)) text.value = text.value.slice(words.length);
    pasted = [];
    mentions.show([]);
    tray.remove(items);
    void attempt(() => listSessions());
  });
  isSending = false;
}

async function stop() {
  const { data } = await call("POST", `/session/${session}/interrupt`);
  if (data.interrupted || !isRunning) return;
  throw ApiError.advising("session_busy", "another process is running this turn", "only that process can stop it");
}

/** @param {FileList | null | undefined} files */
function attach(files) {
  byId("error", HTMLElement).replaceChildren();
  tray.add([...(files ?? [])]);
  text.focus();
}

function listen() {
  byId("composer", HTMLElement).onsubmit = (event) => {
    event.preventDefault();
    void send("queue");
  };
  byId("steer", HTMLElement).onclick = () => send("steer");
  byId("stop", HTMLElement).onclick = () => attempt(stop);
  byId("attach", HTMLElement).onclick = () => picker.click();
  menu.onclick = () => (menu.ariaExpanded = String(menu.ariaExpanded !== "true"));
  model.onchange = () => tray.refresh();
  picker.onchange = () => {
    attach(picker.files);
    picker.value = "";
  };
  text.onkeydown = (event) => {
    if (event.isComposing) return;
    if (mentions.press(event)) return event.preventDefault();
    if (event.key !== "Enter" || event.shiftKey) return;
    event.preventDefault();
    void send(event.ctrlKey || event.metaKey ? "steer" : "queue");
  };
  document.addEventListener("paste", (event) => {
    const words = event.clipboardData?.getData("text/plain").replaceAll("\r\n", "\n") ?? "";
    if (!event.clipboardData?.files.length) return void pasted.push(words);
    event.preventDefault();
    attach(event.clipboardData.files);
  });
  for (const type of /** @type {const} */ (["dragover", "dragleave", "drop"])) {
    document.addEventListener(type, (event) => {
      if (!event.dataTransfer?.types.includes("Files")) return;
      event.preventDefault();
      document.body.classList.toggle("dropping", type === "dragover");
      if (type === "drop") attach(event.dataTransfer.files);
    });
  }
  window.onhashchange = route;
}

function route() {
  adoptToken();
  void attempt(() => open(location.hash.slice(1)));
}

listen();
route();
void attempt(listModels);
