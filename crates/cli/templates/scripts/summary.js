// The first screen for a range, or for two. That of the whole run comes with the page.

import { $, fill, html, nameText, pathText, plainTable, sentence } from "./dom.js";
import { costIn, costliestIn, figuresIn } from "./figures.js";
import { blockFrames, figure, sumsOf, timesOf } from "./ledger.js";
import { go, link, onPlace } from "./place.js";
import { chosenRanges, rangeFlag, rangeTitle } from "./ranges.js";
import { sections } from "./rows.js";
import { data, file, noun } from "./run.js";
import { sum } from "./scales.js";
import { change, count, counted, percent, perSecond, signedTime, time } from "./units.js";
import { verdictOn, workIn } from "./verdict.js";

/** @import { Range } from "./ranges.js" */
/** @import { Tile } from "./types.js" */

const ROWS_NAMED = 5;

/**
 * @param {Tile} tile
 * @param {Range} range
 * @returns {string[] | null} Its value, and then its details.
 */
function tileTexts({ form, figure: name }, range) {
  const [times, interval] = [timesOf(data.samples?.figures[name], range), figure("Interval", range)];
  if (!times) return null;
  /** @param {number} total */
  const part = (total) => [
    time(total),
    `${Math.round(100 * Math.min(total / (interval?.total ?? 1), 1))}% of the time`,
  ];
  const spread = Object.entries({ median: times.p50, p99: times.p99, max: times.max }).filter(([, it]) => it != null);
  const texts = {
    rate: () => [`${perSecond(times.mean)} fps`, `over ${counted(times.samples, "frame")}, ${time(times.total)}`],
    mean: () => [time(times.mean), ...spread.map(([word, nanos]) => `${word} ${time(nanos)}`)],
    wall_time: () => [
      time(times.total),
      `${times.samples < range.frames ? `${times.samples} of ` : ""}${counted(range.frames, "step")}`,
      `${perSecond(times.mean)} a second`,
    ],
    gpu_work: () => part((workIn(range).gpu ?? 0) * (interval?.samples ?? 0)),
    total: () => (times.samples === interval?.samples ? part(times.total) : null),
  };
  return texts[form]();
}

/** @param {Range} range */
function rangeTiles(range) {
  const tiles = data.tiles.map((tile) => {
    const [value, ...details] = tileTexts(tile, range) ?? [];
    const small = details.flatMap((detail) => [html("small", {}, detail), " "]);
    return value && html("div", {}, html("dt", {}, tile.title), html("dd", {}, html("b", {}, value), small));
  });
  return html("dl", { class: "tiles" }, tiles);
}

/**
 * @param {Range} range
 * @param {string} letter
 */
function rangeVerdict(range, letter = "") {
  const { bound, title, reason, advice = "" } = verdictOn(range);
  return html(
    "div",
    { class: `verdict ${bound}` },
    html("h2", {}, letter, title),
    html("p", {}, reason, sentence(advice)),
  );
}

/** @type {(row: { path: string[] }, name: string) => ReturnType<typeof pathText>} */
function whereIs({ path }, name) {
  const above = path.slice(0, path.indexOf(name));
  return above.length ? ["in ", ...pathText(above)] : [];
}

/** @param {Range} range */
function rangeCostliest(range) {
  const items = costliestIn(range)
    .filter(({ share }, rank) => rank === 0 || (share >= 0.01 && rank < ROWS_NAMED))
    .map(({ name, share, row }) =>
      html(
        "li",
        { style: `--share:${100 * share}%` },
        html("b", {}, percent(share)),
        html(
          "span",
          {},
          link({ row: row.id }, nameText(name)),
          " ",
          html("small", {}, row.about || whereIs(row, name)),
        ),
      ),
    );
  return (
    items.length > 0 &&
    html("div", { class: "costliest" }, html("h3", {}, "Costliest on the GPU"), html("ol", {}, items))
  );
}

/** @param {Range} range */
function eventsLine(range) {
  const events = data.samples?.events;
  /** @type {[string, number?, number?][]} */
  const kinds = [
    ["pipeline compile", events?.compiles, events?.compile_time],
    ["allocation", events?.allocations, events?.allocation_time],
  ];
  const phrases = kinds.flatMap(([name, ...columns]) => {
    const [number, nanos] = columns.map((column) => sumsOf(column, range)?.total);
    return number ? [`${counted(number, name)} took ${time(nanos)}`] : [];
  });
  return phrases.length > 0 && `In ${rangeTitle(range).toLowerCase()}, ${phrases.join(", and ")}.`;
}

/** @param {Range} range */
function samplingLine(range) {
  const timed = `\`--every\` timed ${count(figure("TimedInterval", range)?.samples ?? 0)} on the GPU`;
  return data.is_sampled && `Of ${rangeTitle(range).toLowerCase()}, ${timed}, so the GPU's figures are estimates.`;
}

/** @param {Range[]} ranges */
function exactnessLine(ranges) {
  if (blockFrames === 1) return !data.is_sampled && `The figures are exact: the page has every ${noun}.`;
  const widened = ranges.some((range) => range.isWidened) ? ", so what you chose was widened to whole blocks" : "";
  return (
    `The page has this long run in blocks of ${count(blockFrames)} ${noun}s${widened}. Means, totals, shares and ` +
    `maxima are exact. For medians and percentiles, run \`ash-profiler show ${file} --range ${rangeFlag(ranges[0])}\`.`
  );
}

/** @param {Range[]} ranges */
function sideBySide(ranges) {
  const rows = data.tiles.flatMap((tile) => {
    const means = ranges.map((range) => figure(tile.figure, range)?.mean);
    const [before, after] = means;
    const values = ranges.map((range) => tileTexts(tile, range)?.[0] ?? "–");
    const ratio = tile.form === "mean" && before && after != null ? changeText(after / before) : "";
    return means.some((mean) => mean != null) ? [[tile.title, ...values, ratio]] : [];
  });
  return html("div", { class: "sideways" }, plainTable(["", "A", "B", "Change"], rows));
}

/** @param {number} ratio */
export const changeText = (ratio) =>
  html("span", { class: ratio > 1.01 ? "slower" : ratio < 0.99 ? "faster" : null }, change(ratio));

/**
 * By what each row adds to the changes of its children.
 * @param {Range[]} ranges
 */
function largestChanges(ranges) {
  const costs = sections.rows.map((row) => ranges.map((range) => costIn(figuresIn(range)[row.index], range)));
  const differences = costs.map(([before, after]) => (before == null || after == null ? 0 : after - before));
  const changes = sections.rows
    .filter((row) => row.color && row.queue != null && (noun === "frame" || !row.children.length))
    .map((row) => {
      const inside = row.children.filter((child) => child.queue === row.queue);
      return { row, own: differences[row.index] - sum(inside.map((child) => differences[child.index])) };
    })
    .sort((one, other) => Math.abs(other.own) - Math.abs(one.own));
  const items = changes
    .slice(0, ROWS_NAMED)
    .filter(({ own }) => Math.abs(own) >= Math.max(Math.abs(changes[0].own) / 100, 1))
    .map(({ row, own }) => {
      const [before, after] = costs[row.index];
      const ratio = before && after ? ` (${change(after / before)})` : "";
      const words = html("small", {}, `${time(before)} → ${time(after)}${ratio}`);
      const size = html("b", { class: own > 0 ? "slower" : "faster" }, signedTime(own));
      return html("li", {}, size, html("span", {}, link({ row: row.id }, pathText(row.path)), " ", words));
    });
  const title = html("h3", {}, `Largest changes on the GPU, for a ${noun === "step" ? "call" : "frame"}`);
  return items.length > 0 && html("div", { class: "costliest changes" }, title, html("ol", {}, items));
}

/** @param {Range[]} ranges */
function rangeSummary(ranges) {
  const [range, versus] = ranges;
  const letters = versus ? ["A: ", "B: "] : [""];
  const titles = ranges.map((it, side) => `${letters[side]}${rangeTitle(it)} (${counted(it.frames, noun)}). `);
  const lines = [
    ...ranges.map(eventsLine),
    ...ranges.map(samplingLine),
    exactnessLine(ranges),
    versus &&
      `To tell a change from noise, run \`ash-profiler compare ${file} --ranges ${ranges.map(rangeFlag).join(" ")}\`.`,
  ];
  const back = html("button", { type: "button", class: "link" }, "Show the whole run");
  back.onclick = () => go({ range: undefined, versus: undefined });
  return [
    html("p", { class: "covers" }, html("b", {}, titles), back),
    ...ranges.map((it, side) => rangeVerdict(it, letters[side])),
    versus ? sideBySide(ranges) : rangeTiles(range),
    versus ? largestChanges(ranges) : rangeCostliest(range),
    html(
      "ul",
      { class: "lines" },
      lines.map((line) => line && html("li", {}, sentence(line))),
    ),
  ];
}

export function showSummary() {
  onPlace(["range", "versus"], () => {
    const ranges = chosenRanges();
    document.body.classList.toggle("has-range", ranges.length > 0);
    fill($("#range-summary"), ranges.length > 0 && rangeSummary(ranges));
  });
}
