// Which rows a table lists, and in what order.

import { place } from "./place.js";

/** @import { Column, Entry } from "./columns.js" */
/** @import { Row } from "./rows.js" */

/** @typedef {{ key: string, isRising: boolean }} Sort */

/**
 * The address has a column's key, after a minus for the other direction than its usual one.
 * @param {Column[]} columns
 * @param {string} usual
 * @returns {Sort}
 */
export function chosenSort(columns, usual) {
  const key = place.sort?.replace(/^-/, "") ?? "";
  if (key !== "name" && !columns.some((column) => column.key === key)) return { key: usual, isRising: false };
  return { key, isRising: (key === "name") !== place.sort?.startsWith("-") };
}

/** A tree sorts only siblings, which would leave the longest self time hidden under its parents. */
export const isFlatView = () => (place.view ? place.view === "flat" : /^-?self$/.test(place.sort ?? ""));

/**
 * Rows without the value come last either way, and those that are no sections just before them.
 * @param {Entry[]} entries
 * @param {Column[]} columns
 * @param {Sort} sort
 */
function sorted(entries, columns, { key, isRising }) {
  const [column, direction] = [columns.find((it) => it.key === key), isRising ? 1 : -1];
  if (key === "name") {
    return [...entries].sort((a, b) => direction * a.row.name.localeCompare(b.row.name, "en", { numeric: true }));
  }
  if (!column) return entries;
  const ranked = entries.map((entry) => {
    const value = column.value(entry);
    const size = key === "difference" ? Math.abs(value ?? 0) : (value ?? 0);
    return { entry, group: value == null ? 2 : Number(!entry.row.color), size };
  });
  return ranked.sort((a, b) => a.group - b.group || direction * (a.size - b.size) || 0).map(({ entry }) => entry);
}

/**
 * Paths are written with `/` on the page and in budgets, and with `>` in sentences.
 * @param {string} text
 */
const searchable = (text) =>
  text
    .toLowerCase()
    .replace(/\s*\\?[/>›]\s*/g, "/")
    .trim();

/** @param {Row} row */
export const isFound = (row) =>
  searchable([...row.path, ...row.notes].join("/")).includes(searchable(place.search ?? ""));

/** @param {Row} row */
export const isFoundByName = (row) => {
  const last = searchable(place.search ?? "")
    .split("/")
    .at(-1);
  return Boolean(last) && isFound(row) && searchable(row.name).includes(last ?? "");
};

/**
 * A search shows what it finds whatever is folded, and so leaves the folds as they were.
 * @param {Entry[]} entries Those that ran, each before its children.
 * @param {{ columns: Column[], sort: Sort, isFolded: (row: Row) => boolean }} how
 */
export function listed(entries, { columns, sort, isFolded }) {
  const found = entries.filter(({ row }) => isFound(row));
  if (isFlatView()) return sorted(found, columns, sort);
  const needed = new Set();
  for (const { row } of found) {
    for (let step = /** @type {Row | null} */ (row); step && !needed.has(step); step = step.parent) needed.add(step);
  }
  /** @type {Map<Row | null, Entry[]>} */
  const children = new Map();
  for (const entry of entries.filter(({ row }) => needed.has(row))) {
    if (!children.get(entry.row.parent)?.push(entry)) children.set(entry.row.parent, [entry]);
  }
  /** @type {(parent: Row | null) => Entry[]} */
  const below = (parent) =>
    sorted(children.get(parent) ?? [], columns, sort).flatMap((entry) => [
      entry,
      ...(isFolded(entry.row) ? [] : below(entry.row)),
    ]);
  return below(null);
}
