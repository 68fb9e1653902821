// What all parts of the page use. Users' text only ever enters the page as text nodes and
// attribute values.

const $ = (selector, within = document) => within.querySelector(selector);

const data = JSON.parse($("#data").textContent);
/** What the run is cut into, within a sentence and at its start. */
const [noun, Noun] = [data.noun, data.noun[0].toUpperCase() + data.noun.slice(1)];

function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value != null) element.setAttribute(name, value);
  }
  for (const child of children.flat()) {
    if (child != null) element.append(child);
  }
  return element;
}

const html = (tag, attributes = {}, ...children) =>
  filled(document.createElement(tag), attributes, children);

const svg = (tag, attributes = {}, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

const count = (number) => number.toLocaleString("en-US", { maximumFractionDigits: 1 });

/** Nanoseconds to some digits, in the unit that fits. */
function time(nanos, digits = 3) {
  if (nanos == null) return "–";
  const rounded = Number(nanos.toPrecision(digits));
  const units = [[1e9, "s"], [1e6, "ms"], [1e3, "µs"]];
  const [size, unit] = units.find(([size]) => Math.abs(rounded) >= size) ?? [1, "ns"];
  const value = rounded / size;
  return `${size > 1 && value < 1000 ? value.toPrecision(digits) : Math.round(value)} ${unit}`;
}

const tickTime = (nanos) => (nanos ? time(nanos, 7).replace(/\.?0* /, " ") : "0");

/** About `wanted` round numbers from `low` to `high`, at least 1 apart. */
function ticks(low, high, wanted) {
  const rough = Math.max((high - low) / Math.max(wanted, 1), 1);
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = [1, 2, 5, 10].map((factor) => factor * power).find((step) => step >= rough);
  const first = Math.ceil(low / step);
  const length = Math.floor(high / step) - first + 1;
  return Array.from({ length }, (_, index) => (first + index) * step);
}

/** The index of the first of the sorted `items` whose key is at least `value`. */
function bisect(items, value, key = (item) => item) {
  let [low, high] = [0, items.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (key(items[middle]) < value) low = middle + 1;
    else high = middle;
  }
  return low;
}

const rgb = (color) => `rgb(${color.join(" ")})`;

const nameText = (name) => html("bdi", {}, name === "" ? '""' : name);

/** Runs the action that `actions` has for a pressed key. The browser's shortcuts are left alone. */
function onKeys(element, actions) {
  element.addEventListener("keydown", (event) => {
    const action = actions[event.key];
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action(event);
  });
}

/** Wires a card's three zoom buttons, and the keys and Ctrl+wheel on its `area`. */
function onZoom(card, area, zoom) {
  const [closer, further, all] = [2, 0.5, 0].map((factor) => () => zoom(factor));
  $(".zoom-in", card).onclick = closer;
  $(".zoom-out", card).onclick = further;
  $(".zoom-reset", card).onclick = all;
  onKeys(area, { "+": closer, "=": closer, "-": further, 0: all });
  const onWheel = (event) => {
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    zoom(2 ** clamp(-event.deltaY / 100, -0.5, 0.5), event.clientX);
  };
  area.addEventListener("wheel", onWheel, { passive: false });
}
