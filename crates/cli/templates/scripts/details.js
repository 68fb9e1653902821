// What a row opens to: its facts, the spread of its times, its shapes and its shaders.

import { distributionFigure } from "./distribution.js";
import { facts, html, pathText, plainTable, sentence } from "./dom.js";
import { linkToKernel } from "./kernels.js";
import { data, file } from "./run.js";
import { sum } from "./scales.js";
import { count, percent, time } from "./units.js";

/** @import { Row } from "./rows.js" */
/** @import { Figures, Pair } from "./types.js" */

/**
 * @param {Figures} figures
 * @param {string} title
 */
function numbersOf({ share, calls, gpu_self, gpu, cpu, facts: counts }, title) {
  /** @type {Pair[]} */
  const own = [];
  if (share != null) own.push(["share", `${(100 * share).toFixed(1)}%`]);
  if (gpu_self != null) own.push(["self", time(gpu_self)]);
  if (calls != null) own.push(["calls", count(calls)]);
  const pairs = [...own, ...counts.map(([name, value]) => /** @type {Pair} */ ([name.replaceAll("_", " "), value]))];
  return [
    pairs.length > 0 && html("h4", {}, title),
    facts(pairs),
    html("div", { class: "figures" }, distributionFigure(gpu, "gpu"), distributionFigure(cpu, "cpu")),
  ];
}

/** @param {Row} row */
function shapesOf({ shapes }) {
  if (!shapes) return [];
  const whole = sum(shapes.map((shape) => shape.total));
  const rows = shapes.map(({ name, calls, total }) => [
    name,
    percent(total / (whole || 1)),
    time(total),
    time(total / calls),
    count(calls),
  ]);
  const table = plainTable(["Groups and push constants", "Share", "Total", "A call", "Calls"], rows);
  return [html("h4", {}, "Shapes in the whole run"), html("div", { class: "sideways" }, table)];
}

/** @param {Row} row */
function shadersOf({ shaders }) {
  if (!shaders) return [];
  const items = shaders.shown.map((index) => {
    const { hash, facts: pairs } = data.shaders[index];
    return html("div", { class: "shader" }, html("code", {}, `#${hash}`), facts(pairs));
  });
  const more = `And ${count(shaders.left_out)} more, which \`ash-profiler shader ${file}\` lists.`;
  return [html("h4", {}, "Shaders"), ...items, shaders.left_out > 0 && html("p", { class: "faint" }, sentence(more))];
}

/**
 * @param {Row} row
 * @param {(Figures | null)[]} sides For the whole run, for a range, or for each of two.
 * @param {string} unit What a row has one sample for.
 */
export function detailsOf(row, sides, unit) {
  const numbers = sides.flatMap((figures, side) => {
    const where = sides.length > 1 ? `${"AB"[side]}: for` : "For";
    return figures ? numbersOf(figures, `${where} a ${unit} in which it ran`) : [];
  });
  return html(
    "div",
    {},
    html("p", {}, html("b", {}, pathText(row.path)), " ", linkToKernel(row.name)),
    row.remark && html("p", {}, sentence(row.remark)),
    numbers,
    shapesOf(row),
    shadersOf(row),
  );
}
