// Shows an attachment at full size.

import { byId, element } from "./dom.js";

/** @typedef {{url: string} | {text: string}} Piece An image or some text. */

/**
 * @param {string} title
 * @param {Piece[]} pieces
 */
export function view(title, pieces) {
  byId("viewer-title", HTMLElement).textContent = title;
  byId("viewer-content", HTMLElement).replaceChildren(
    ...pieces.map((piece) => ("url" in piece ? element("img", { src: piece.url, alt: title }) : element("pre", {}, piece.text))),
  );
  byId("viewer", HTMLDialogElement).showModal();
}
