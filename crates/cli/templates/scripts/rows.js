// The tables' rows as trees.

import { data } from "./run.js";

/**
 * @typedef {object} Links
 * @property {number} index
 * @property {Row | null} parent
 * @property {Row[]} children
 * @property {string[]} path
 */
/** @typedef {import("./types.js").RowData & Links} Row */
/** @typedef {{ id: string, hasTotals: boolean, rows: Row[], roots: Row[] }} Tree */

/** @type {Tree[]} */
export const trees = data.tables.map((table) => {
  /** @type {Row[]} */
  const ancestors = [];
  const rows = table.rows.map((own, index) => {
    const parent = ancestors[own.depth - 1] ?? null;
    const row = { ...own, index, parent, children: [], path: [...(parent?.path ?? []), own.name] };
    ancestors[own.depth] = row;
    parent?.children.push(row);
    return row;
  });
  return { id: table.id, hasTotals: table.has_totals, rows, roots: rows.filter((row) => !row.parent) };
});

/** The sections of all frames. Only they have samples for ranges, and bars on timelines. */
export const sections = trees[0];
