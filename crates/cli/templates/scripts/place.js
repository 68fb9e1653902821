// The reader's place on the page. The address holds it, and all that is shown follows from it.

import { html } from "./dom.js";

const PLACE_KEYS = /** @type {const} */ ([
  "frame",
  "range",
  "versus",
  "table",
  "row",
  "search",
  "sort",
  "view",
  "column",
  "kernel",
]);
/** Browsers refuse more than about this many changes of the address in half a minute. */
const MOST_WRITES = 80;

/** @typedef {(typeof PLACE_KEYS)[number]} Key */
/** @typedef {Partial<Record<Key, string>>} Place */

/** @type {Place} */
export let place = placeOf(location.hash);

/**
 * What Back and Reload restore, and a link doesn't hold.
 * @type {{ folds?: Record<string, boolean> }}
 */
export const memory = history.state ?? {};

/** @type {{ keys: Key[], listener: () => void }[]} */
const listeners = [];
/** @type {((changes: Place) => void)[]} */
const guides = [];
/** @type {number[]} */
let writes = [];
let [gliding, pendingWrite] = ["", 0];

/** @param {string} hash */
function placeOf(hash) {
  const pairs = new URLSearchParams(hash.slice(1));
  return Object.fromEntries(PLACE_KEYS.filter((key) => pairs.has(key)).map((key) => [key, pairs.get(key) ?? ""]));
}

/** @param {Place} wanted */
function addressOf(wanted) {
  const pairs = PLACE_KEYS.flatMap((key) => (wanted[key] == null ? [] : [[key, wanted[key]]]));
  return `#${new URLSearchParams(pairs).toString().replaceAll("%2F", "/")}`;
}

/** @param {boolean} isNew Whether Back should lead to the place before. */
export function remember(isNew = false) {
  clearTimeout(pendingWrite);
  writes = writes.filter((time) => time > performance.now() - 30_000);
  const write = () => history[isNew ? "pushState" : "replaceState"](memory, "", addressOf(place));
  if (writes.push(performance.now()) <= MOST_WRITES) write();
  else pendingWrite = setTimeout(write, 400);
}

/** @param {Place} next */
function moveTo(next) {
  const before = place;
  place = next;
  for (const { keys, listener } of listeners) {
    if (keys.some((key) => before[key] !== next[key])) listener();
  }
}

/**
 * Changes a part of the place. A key without a value leaves it.
 * @param {Place} changes
 * @param {boolean} glides Back takes a run of such changes as one, as it should typing.
 */
export function go(changes, glides = false) {
  const [next, keys] = [{ ...place, ...changes }, Object.keys(changes).join()];
  if (addressOf(next) === addressOf(place)) return;
  const isNew = !glides || gliding !== keys;
  gliding = glides ? keys : "";
  moveTo(next);
  remember(isNew);
}

/**
 * Goes there, and scrolls to what has changed.
 * @param {Place} changes
 */
function lead(changes) {
  go("row" in changes ? { table: undefined, ...changes } : changes);
  for (const guide of guides) guide(changes);
}

/** @type {(changes: Place, ...children: Parameters<typeof html>[2][]) => HTMLElement} */
export const link = (changes, ...children) => html("a", { href: addressOf(changes) }, ...children);

/**
 * Runs `listener` now, and whenever one of the `keys` changes.
 * @param {Key[]} keys
 * @param {() => void} listener
 */
export function onPlace(keys, listener) {
  listeners.push({ keys, listener });
  listener();
}

/** @param {(changes: Place) => void} guide It scrolls to what a link names, if that is its part. */
export function onLead(guide) {
  guides.push(guide);
}

/** Call it once all parts listen. */
export function followAddress() {
  // The browser itself restores the scrolling of a place that it has been at.
  const arrive = () => {
    if (history.state || !location.hash) return;
    for (const guide of guides) guide(place);
    remember();
  };
  addEventListener("popstate", () => {
    clearTimeout(pendingWrite);
    gliding = "";
    moveTo(placeOf(location.hash));
    arrive();
  });
  addEventListener("click", (event) => {
    const target = event.target instanceof Element && event.target.closest("a[href^='#']");
    if (!target || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    lead(placeOf(target.getAttribute("href") ?? ""));
  });
  arrive();
}
