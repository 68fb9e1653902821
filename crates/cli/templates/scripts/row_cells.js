// The cells of one row of a table.

import { distribution, hasSpread } from "./distribution.js";
import { html, nameText, pathText, rgb } from "./dom.js";
import { isFlatView } from "./listing.js";
import { noun } from "./run.js";

/** @import { Column, Entry } from "./columns.js" */
/** @import { Range } from "./ranges.js" */

const MOST_INDENTS = 10;

/**
 * How often a row runs is that of the range.
 * @param {Entry} entry
 * @param {Range[]} ranges
 */
function notesOf({ row, sides }, ranges) {
  if (!ranges.length || !row.color) return row.notes;
  const notes = row.notes.filter((note) => !note.endsWith("% of frames"));
  const part = ranges.length === 1 && noun === "frame" ? (100 * (sides[0]?.runs ?? 0)) / ranges[0].frames : 100;
  return part < 100 ? [...notes, `${part < 1 ? "<1" : Math.min(Math.round(part), 99)}% of frames`] : notes;
}

/**
 * @param {Entry} entry
 * @param {Range[]} ranges
 */
function nameCell(entry, ranges) {
  const { row } = entry;
  const isFlat = isFlatView();
  const above = isFlat && row.parent && ["in ", ...pathText(row.parent.path)];
  const line = row.about + (ranges.length ? "" : row.cost);
  const words = html(
    "span",
    {},
    html("b", {}, nameText(row.name)),
    notesOf(entry, ranges).flatMap((note) => [" ", html("small", {}, nameText(note))]),
    (above || line) && html("small", { class: "line" }, above, above && line && " · ", line),
  );
  const swatch = html("i", row.color ? { style: `--color:${rgb(row.color)}` } : { class: "rest" });
  const style = `--depth:${isFlat ? 0 : Math.min(row.depth, MOST_INDENTS)}`;
  return html(
    "th",
    { scope: "row" },
    html("div", { class: "name", style }, html("span", { class: "twisty" }), swatch, words),
  );
}

/**
 * @param {Entry} entry
 * @param {{ ranges: Range[], columns: Column[], hasSpreads: boolean }} table
 */
export function rowCells(entry, { ranges, columns, hasSpreads }) {
  const cells = columns.map((column) => {
    const value = column.value(entry);
    return html("td", { class: column.room }, value == null ? "–" : column.cell(value));
  });
  const side = entry.sides[0]?.gpu ? "gpu" : "cpu";
  const times = entry.sides[0]?.[side] ?? null;
  const spread = hasSpread(times) && times.samples > 1 && distribution(times, side);
  return [nameCell(entry, ranges), ...cells, hasSpreads && html("td", { class: "spread medium" }, spread)];
}
