// Making and finding elements. Users' text only ever enters the page as text nodes and attribute values.

/** @typedef {Node | string | false | null | undefined} Child */
/** @typedef {Record<string, string | number | boolean | null | undefined>} Attributes */

/**
 * An element that the template has.
 * @param {string} selector
 * @param {ParentNode} within
 */
export const $ = (selector, within = document) => /** @type {HTMLElement} */ (within.querySelector(selector));

/**
 * @param {string} selector
 * @param {ParentNode} within
 */
export const all = (selector, within = document) =>
  /** @type {HTMLElement[]} */ ([...within.querySelectorAll(selector)]);

/** @param {string} selector */
export const input = (selector) => /** @type {HTMLInputElement} */ ($(selector));

/**
 * Replaces what an element holds.
 * @template {Element} E
 * @param {E} element
 * @param {(Child | Child[])[]} children
 */
export function fill(element, ...children) {
  element.replaceChildren();
  for (const child of children.flat()) {
    if (child) element.append(child);
  }
  return element;
}

/**
 * @template {Element} E
 * @param {E} element
 * @param {Attributes} attributes
 */
export function set(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value == null) element.removeAttribute(name);
    else element.setAttribute(name, String(value));
  }
  return element;
}

/** @type {(tag: string, attributes?: Attributes, ...children: (Child | Child[])[]) => HTMLElement} */
export const html = (tag, attributes = {}, ...children) =>
  fill(set(document.createElement(tag), attributes), ...children);

/** @type {(tag: string, attributes?: Attributes, ...children: (Child | Child[])[]) => SVGElement} */
export const svg = (tag, attributes = {}, ...children) =>
  fill(set(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes), ...children);

/** @param {number[]} color */
export const rgb = (color) => `rgb(${color.join(" ")})`;

/**
 * A user's name, which may read from right to left without moving its neighbours.
 * @param {string} name
 */
export const nameText = (name) => html("bdi", {}, name === "" ? '""' : name);

/** @param {string[]} names */
export const pathText = (names) => names.flatMap((name, depth) => [depth > 0 && " / ", nameText(name)]);

/**
 * One of our sentences, which have code between backticks.
 * @param {string} text
 */
export const sentence = (text) => text.split("`").map((part, index) => (index % 2 ? html("code", {}, part) : part));

/** @param {[string, string][]} pairs */
export function facts(pairs) {
  const list = pairs.map(([name, value]) => html("div", {}, html("dt", {}, nameText(name)), html("dd", {}, value)));
  return html("dl", { class: "facts" }, list);
}

/**
 * A table whose first column has the rows' names.
 * @param {string[]} titles
 * @param {(Child | Child[])[][]} rows
 */
export function plainTable(titles, rows) {
  const head = titles.map((title) => html("th", { scope: "col" }, title));
  const body = rows.map(([name, ...cells]) =>
    html("tr", {}, html("th", { scope: "row" }, name), ...cells.map((cell) => html("td", {}, cell))),
  );
  return html("table", { class: "plain" }, html("thead", {}, html("tr", {}, head)), html("tbody", {}, body));
}

/**
 * Runs the action that `actions` has for a pressed key. The browser's shortcuts are left alone.
 * @param {HTMLElement} element
 * @param {Record<string, (event: KeyboardEvent) => unknown>} actions
 */
export function onKeys(element, actions) {
  element.addEventListener("keydown", (event) => {
    const action = actions[event.key];
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action(event);
  });
}

/**
 * Wires a card's three zoom buttons, and the keys and Ctrl+wheel on its `area`.
 * @param {HTMLElement} card
 * @param {HTMLElement} area
 * @param {(factor: number, clientX?: number) => void} zoom A factor of 0 shows all.
 */
export function onZoom(card, area, zoom) {
  const [closer, further, whole] = [2, 0.5, 0].map((factor) => () => zoom(factor));
  $(".zoom-in", card).onclick = closer;
  $(".zoom-out", card).onclick = further;
  $(".zoom-reset", card).onclick = whole;
  onKeys(area, { "+": closer, "=": closer, "-": further, 0: whole });
  /** @param {WheelEvent} event */
  const onWheel = (event) => {
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    zoom(2 ** Math.min(Math.max(-event.deltaY / 100, -0.5), 0.5), event.clientX);
  };
  area.addEventListener("wheel", onWheel, { passive: false });
}
