// Shows an attachment at full size.

import { byId, element } from "./dom.js";

/**
 * @param {string} title
 * @param {string[]} images Their URLs.
 * @param {string[]} texts
 */
export function view(title, images, texts) {
  byId("viewer-title", HTMLElement).textContent = title;
  byId("viewer-content", HTMLElement).replaceChildren(
    ...images.map((src) => element("img", { src, alt: title })),
    ...texts.map((text) => element("pre", {}, text)),
  );
  byId("viewer", HTMLDialogElement).showModal();
}
