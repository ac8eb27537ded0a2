// The draft's attachments. Each is admitted as soon as it is chosen, and shown as the model will get it.

import { ApiError, request } from "./api.js";
import { element, humanBytes } from "./dom.js";
import { problem } from "./remedies.js";
import { view } from "./viewer.js";

/**
 * @import { Part, Size } from "./api.js"
 * @typedef {object} Preview
 * @property {object[]} files
 * @property {Part[]} parts
 * @property {(Size & {url: string, bytes: number})[]} images
 * @property {number} tokens
 * @property {{message: string}[]} notices
 * @typedef {object} Item
 * @property {string} name
 * @property {Promise<ArrayBuffer>} bytes Taken at once, so that the file may change afterwards.
 * @property {boolean} convert
 * @property {HTMLElement} card
 * @property {Promise<Preview | ApiError>} [prepared]
 * @property {boolean} [hasImages]
 */

const MAX_SELECTION_BYTES = 20 * 1024 * 1024;

export class Tray {
  /** @type {Item[]} */
  items = [];

  /**
   * @param {HTMLElement} list
   * @param {() => string} model Gives the chosen model, or an empty string.
   * @param {() => void} onChange
   */
  constructor(list, model, onChange) {
    this.list = list;
    this.model = model;
    this.onChange = onChange;
  }

  /** @param {File[]} files */
  add(files) {
    const total = files.reduce((sum, file) => sum + file.size, 0);
    if (total > MAX_SELECTION_BYTES) {
      const message = `the selection is ${total} bytes, exceeding the 20 MiB limit`;
      throw ApiError.advising("source_too_large", message, "choose fewer or smaller files");
    }
    for (const file of files) {
      const item = { name: file.name, bytes: file.arrayBuffer(), convert: false, card: element("li") };
      this.items.push(item);
      this.list.append(item.card);
      this.prepare(item);
    }
  }

  /** What the model gets depends on the model. */
  refresh() {
    for (const item of this.items) this.prepare(item);
  }

  /**
   * The `files` of a prompt. It waits for any that are being prepared, and throws if one was refused.
   * @param {Item[]} items
   * @returns {Promise<object[]>}
   */
  async files(items) {
    const previews = await Promise.all(items.map((item) => item.prepared));
    return previews.flatMap((preview) => {
      if (!(preview instanceof ApiError)) return preview?.files ?? [];
      throw ApiError.advising(preview.code, preview.message, "remove that attachment to send the rest");
    });
  }

  /** @param {Item[]} items */
  remove(items) {
    for (const item of items) item.card.remove();
    this.items = this.items.filter((item) => !items.includes(item));
    this.onChange();
  }

  /** @param {Item} item */
  prepare(item) {
    const query = new URLSearchParams({ name: item.name });
    if (item.convert) query.set("convert", "true");
    if (this.model()) query.set("model", this.model());
    this.draw(item, "card", element("div", {}, element("strong", {}, item.name), element("small", {}, "Preparing…")));
    /** @type {Promise<Preview | ApiError>} */
    const prepared = item.bytes
      .then((body) => request(`/preview?${query}`, { method: "POST", body }))
      .then(async (response) => (await response.json()).data)
      .catch(ApiError.from);
    item.prepared = prepared;
    void prepared.then(async (result) => {
      if (item.prepared !== prepared) return;
      if (result instanceof ApiError) return this.draw(item, "card refused", this.refusal(item, result));
      item.hasImages = result.images.length > 0;
      this.draw(item, "card", summary(item.name, (await item.bytes).byteLength, result));
    });
  }

  /**
   * @param {Item} item
   * @param {ApiError} error
   * @returns {HTMLElement}
   */
  refusal(item, error) {
    if (!error.remedies.some((remedy) => remedy.kind === "convert")) return problem(error);
    const onclick = () => this.prepare(Object.assign(item, { convert: true }));
    return element("div", {}, problem({ message: error.message }), element("button", { type: "button", onclick }, "Convert"));
  }

  /**
   * @param {Item} item
   * @param {string} className
   * @param {HTMLElement} content
   */
  draw(item, className, content) {
    const remove = element("button", { type: "button", className: "remove plain", ariaLabel: `Remove ${item.name}` }, "×");
    remove.onclick = () => this.remove([item]);
    item.card.className = className;
    item.card.replaceChildren(content, remove);
    this.onChange();
  }
}

/**
 * @param {string} name
 * @param {number} sourceBytes
 * @param {Preview} preview
 * @returns {HTMLElement}
 */
function summary(name, sourceBytes, { parts, images, tokens, notices }) {
  const texts = parts.flatMap((part) => (part.type === "file" ? [part.text] : []));
  const origin = parts.find((part) => part.type === "image")?.origin.size;
  const size = (/** @type {Size} */ { width, height }) => `${width}×${height}`;
  const sentBytes = images.reduce((sum, image) => sum + image.bytes, new Blob(texts).size);
  const facts = [
    origin ? `${size(origin)} → ${size(images[0])}${images.length > 1 ? ` in ${images.length} images` : ""}` : "Text",
    `${humanBytes(sourceBytes)} → ${humanBytes(sentBytes)} · ~${tokens.toLocaleString("en")} tokens`,
    ...notices.map((notice) => notice.message),
  ];
  const onclick = () => view(`${name}, as the model will see it`, images.map((image) => image.url), texts);
  return element(
    "button",
    { type: "button", className: "open plain", title: "See what the model will see", onclick },
    origin ? element("img", { className: "thumbnail", src: images[0].url, alt: "" }) : element("span", { className: "thumbnail" }, "Aa"),
    element("span", {}, element("strong", {}, name), ...facts.map((fact) => element("small", {}, fact))),
  );
}
