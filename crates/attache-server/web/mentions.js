// Offers project files while an @ mention is being typed.

import { call } from "./api.js";
import { element } from "./dom.js";

const MENTION_AT_END = /(?<![A-Za-z0-9`])@\S*$/;

export class Mentions {
  /** @type {{path: string, mention: string}[]} */
  matches = [];
  selected = 0;
  /** The word that the matches were found for, which lags while a search runs. */
  foundFor = "";

  /**
   * @param {HTMLTextAreaElement} text
   * @param {HTMLElement} list
   */
  constructor(text, list) {
    this.text = text;
    this.list = list;
    text.addEventListener("input", () => void this.search());
    text.addEventListener("blur", () => this.show([]));
  }

  /**
   * @param {KeyboardEvent} event
   * @returns {boolean} Whether the list took the key.
   */
  press({ key }) {
    const count = this.matches.length;
    if (count === 0) return false;
    // Enter sends a word that is whole already, or one for which the matches are out of date.
    const word = this.word();
    const completes = word === this.foundFor && word !== this.matches[this.selected].mention;
    if (key === "ArrowDown") this.show(this.matches, (this.selected + 1) % count);
    else if (key === "ArrowUp") this.show(this.matches, (this.selected + count - 1) % count);
    else if (key === "Escape") this.show([]);
    else if (key === "Tab" || (key === "Enter" && completes)) this.accept(this.selected);
    else return false;
    return true;
  }

  /** @returns {string | undefined} The mention that ends at the cursor. */
  word() {
    return MENTION_AT_END.exec(this.text.value.slice(0, this.text.selectionStart).slice(-256))?.[0];
  }

  async search() {
    const word = this.word();
    if (!word) return this.show([]);
    const query = new URLSearchParams({ query: word.slice(1).replaceAll('"', "") });
    const { data } = await call("GET", `/file?${query}`).catch(() => ({ data: [] }));
    if (this.word() !== word) return;
    this.foundFor = word;
    this.show(data);
  }

  /** @param {number} index */
  accept(index) {
    const { path, mention } = this.matches[index];
    const end = this.text.selectionStart;
    // A folder gets no space, so that its contents are offered next.
    this.text.setRangeText(mention + (path.endsWith("/") ? "" : " "), end - (this.word()?.length ?? 0), end, "end");
    void this.search();
  }

  /**
   * @param {{path: string, mention: string}[]} matches
   * @param {number} selected
   */
  show(matches, selected = 0) {
    Object.assign(this, { matches, selected });
    const options = matches.map(({ path }, index) => {
      const onmousedown = (/** @type {MouseEvent} */ event) => {
        event.preventDefault();
        this.accept(index);
      };
      return element("li", { id: `mention-${index}`, role: "option", ariaSelected: String(index === selected), onmousedown }, path);
    });
    this.list.replaceChildren(...options);
    this.list.hidden = options.length === 0;
    this.text.setAttribute("aria-activedescendant", options[selected]?.id ?? "");
    options[selected]?.scrollIntoView({ block: "nearest" });
  }
}
