// How a section's times are spread, from its shortest to its longest on a log scale.

import { facts, html, svg } from "./dom.js";
import { counted, time } from "./units.js";

/** @import { Spread, Times } from "./types.js" */

/**
 * @param {Times | null} times
 * @returns {times is Times & Spread}
 */
export const hasSpread = (times) => times?.bins != null;

/**
 * Where `nanos` lies, from 0 to 100.
 * @type {(spread: Spread, nanos: number) => number}
 */
const placeIn = ({ min, max }, nanos) =>
  max > min ? (100 * Math.log((nanos + 1) / (min + 1))) / Math.log((max + 1) / (min + 1)) : 50;

/**
 * One sample among millions still gets a bar that can be seen.
 * @param {Spread} spread
 */
function histogram({ bins }) {
  const [most, width] = [Math.max(...bins), 100 / bins.length];
  const bars = bins.map((samples, index) =>
    samples ? `M${index * width},100v${-Math.max((100 * samples) / most, 9)}h${0.86 * width}V100Z` : "",
  );
  return [svg("path", { class: "bars", d: bars.join("") })];
}

/**
 * A histogram or, for a saved report, which has none, a box from the median to p95.
 * @param {Spread} spread
 * @param {string} side
 */
export function distribution(spread, side) {
  const [median, p95] = [spread.p50, spread.p95].map((nanos) => placeIn(spread, nanos));
  const box = () => [
    svg("path", { class: "whisker", d: "M0,20V80M0,50H100M100,20V80" }),
    svg("rect", { x: median, width: p95 - median, y: 20, height: 60 }),
  ];
  const label = `${side.toUpperCase()} times from ${time(spread.min)} to ${time(spread.max)}, median ${time(spread.p50)}`;
  return svg(
    "svg",
    {
      class: `distribution ${side}`,
      viewBox: "0 0 100 100",
      preserveAspectRatio: "none",
      role: "img",
      "aria-label": label,
    },
    spread.max > spread.min && (spread.bins.length ? histogram(spread) : box()),
    svg("path", { class: "median", d: `M${median},0V100` }),
  );
}

/**
 * The large form, with all the numbers.
 * @param {Times | null} times
 * @param {string} side
 */
export function distributionFigure(times, side) {
  if (!times) return null;
  const numbers = {
    mean: times.mean,
    median: times.p50,
    p95: times.p95,
    p99: times.p99,
    max: times.max,
    total: times.total,
  };
  const known = Object.entries(numbers).filter(([, nanos]) => nanos != null);
  const ends = [time(times.min), "log scale", time(times.max)].map((text) => html("span", {}, text));
  return html(
    "figure",
    {},
    html("figcaption", {}, html("b", { class: side }, side.toUpperCase()), ` ${counted(times.samples, "sample")}`),
    hasSpread(times) && times.samples > 1 && [distribution(times, side), html("div", { class: "ends" }, ends)],
    facts(known.map(([name, nanos]) => [name, time(nanos)])),
  );
}
