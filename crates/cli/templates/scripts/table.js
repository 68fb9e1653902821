// One table of sections, as a tree or flat, whose rows can be folded and opened.

import { columnsFor } from "./columns.js";
import { detailsOf } from "./details.js";
import { hasSpread } from "./distribution.js";
import { $, fill, html, onKeys, set } from "./dom.js";
import { figuresIn } from "./figures.js";
import { chosenSort, isFlatView, isFoundByName, listed } from "./listing.js";
import { go, memory, place, remember } from "./place.js";
import { chosenRanges } from "./ranges.js";
import { rowCells } from "./row_cells.js";
import { sections } from "./rows.js";
import { noun } from "./run.js";

/** @import { Entry } from "./columns.js" */
/** @import { Row, Tree } from "./rows.js" */

/** A larger tree starts folded. */
const MOST_ROWS_UNFOLDED = 100;

export class SectionTable {
  /** @type {Entry[]} */
  shown = [];
  /** @type {Map<Row, HTMLElement>} */
  elements = new Map();
  /** @type {Row | undefined} The one that Tab leads to. */
  current;

  /** @param {Tree} tree */
  constructor(tree) {
    this.tree = tree;
    this.part = $(`#${tree.id}`);
    this.body = $("tbody", this.part);
    this.layout = this.layOut();
    this.listenToKeys();
  }

  /** What depends on the ranges, the view and the choice of a column. */
  layOut() {
    const { tree } = this;
    const ranges = tree === sections ? chosenRanges() : [];
    const figures = ranges.map(figuresIn);
    const entries = tree.rows
      .map((row) => ({ row, sides: ranges.length ? figures.map((side) => side[row.index]) : [row.whole_run] }))
      .filter((entry) => entry.sides.some(Boolean));
    const offered = columnsFor({ hasTotals: tree.hasTotals, isFlat: isFlatView(), ranges });
    const filled = offered.columns.filter((column) => entries.some((entry) => column.value(entry) != null));
    const [, ...others] = filled;
    const chosen = [place.column, place.sort?.replace(/^-/, "")].map((key) => others.find((it) => it.key === key));
    const second = chosen.find(Boolean) ?? others[0];
    const columns = filled.map((column, index) =>
      index && column !== second ? column : { ...column, room: undefined },
    );
    const hasSpreads =
      ranges.length < 2 &&
      entries.some(({ sides: [it] }) => [it?.gpu, it?.cpu].some((times) => hasSpread(times ?? null)));
    this.elements.clear();
    return { ranges, entries, columns, hasSpreads, others, second, sort: chosenSort(columns, offered.usual) };
  }

  get opened() {
    return (place.table ?? sections.id) === this.tree.id
      ? this.tree.rows.find((row) => row.id === place.row)
      : undefined;
  }

  /** @param {Row} row */
  isFolded(row) {
    return (
      !place.search && (memory.folds?.[`${this.tree.id}/${row.index}`] ?? this.tree.rows.length > MOST_ROWS_UNFOLDED)
    );
  }

  /** @type {(rows: Row[], isFolded: boolean) => void} */
  fold(rows, isFolded) {
    memory.folds ??= {};
    for (const row of rows.filter((row) => row.children.length))
      memory.folds[`${this.tree.id}/${row.index}`] = isFolded;
    this.draw();
    remember();
  }

  /** Unfolds all that is above the opened row. */
  uncover() {
    memory.folds ??= {};
    for (let row = this.opened?.parent; row; row = row.parent) memory.folds[`${this.tree.id}/${row.index}`] = false;
  }

  drawTitles() {
    const { columns, sort, hasSpreads } = this.layout;
    const titles = [{ key: "name", title: "Section", room: undefined }, ...columns].map(({ key, title, room }) => {
      const button = html("button", { type: "button", "data-sort": key }, title);
      // From the usual direction to the other one, and then back to the table's own order.
      button.onclick = () => {
        const isFirst = sort.key !== key;
        go({
          sort: isFirst ? key : place.sort === `-${key}` ? undefined : `-${key}`,
          ...(key === "self" && isFirst && { view: "flat" }),
        });
        $(`[data-sort=${key}]`, this.part).focus();
      };
      const order = sort.key === key ? (sort.isRising ? "ascending" : "descending") : null;
      return html("th", { scope: "col", class: room, "aria-sort": order }, button);
    });
    const spread = hasSpreads && html("th", { scope: "col", class: "spread medium" }, "Distribution");
    fill($("thead", this.part), html("tr", {}, titles, spread));
  }

  draw() {
    const { entries, columns, sort } = this.layout;
    const [opened, hadFocus] = [this.opened, this.body.contains(document.activeElement)];
    this.shown = listed(entries, { columns, sort, isFolded: (row) => this.isFolded(row) });
    if (!this.shown.some(({ row }) => row === this.current)) this.current = this.shown[0]?.row;
    const lines = this.shown.flatMap((entry) => {
      const { row } = entry;
      const element = set(this.elements.get(row) ?? this.drawRow(entry), {
        tabindex: row === this.current ? 0 : -1,
        class: isFoundByName(row) ? "match" : null,
        "aria-selected": row === opened,
        "aria-expanded": this.canFold(row) ? !this.isFolded(row) : null,
      });
      if (row !== opened) return [element];
      const details = detailsOf(row, entry.sides, this.tree.id === "single-shots" ? "single-shot" : noun);
      return [element, html("tr", { class: "details" }, html("td", { colspan: columns.length + 2 }, details))];
    });
    fill(this.body, lines);
    $(".empty", this.part).hidden = this.shown.length > 0;
    if (hadFocus) this.focus(this.current, { preventScroll: true });
  }

  /** @param {Row} row */
  canFold(row) {
    return row.children.length > 0 && !isFlatView() && !place.search;
  }

  /** @param {Entry} entry */
  drawRow(entry) {
    const { row } = entry;
    const element = html("tr", { "aria-level": isFlatView() ? 1 : row.depth + 1 }, rowCells(entry, this.layout));
    element.onclick = (event) => {
      this.focus(row);
      if (event.target === $(".twisty", element) && this.canFold(row)) this.fold([row], !this.isFolded(row));
      else if (getSelection()?.isCollapsed) this.toggle(row);
    };
    this.elements.set(row, element);
    return element;
  }

  /** @param {Row} row */
  toggle(row) {
    const opens = row !== this.opened;
    go({ row: opens ? row.id : undefined, table: opens && this.tree !== sections ? this.tree.id : undefined });
    this.elements.get(row)?.scrollIntoView({ block: "nearest" });
  }

  /**
   * @param {Row | null | undefined} row
   * @param {FocusOptions} [options]
   */
  focus(row, options) {
    const element = row && this.elements.get(row);
    if (!element?.isConnected || !row) return;
    if (this.current) this.elements.get(this.current)?.setAttribute("tabindex", "-1");
    this.current = row;
    set(element, { tabindex: 0 }).focus(options);
  }

  listenToKeys() {
    /** @param {number} by */
    const step = (by) => this.focus(this.shown[this.shown.findIndex(({ row }) => row === this.current) + by]?.row);
    /** @type {(action: (row: Row) => void) => () => void} */
    const onCurrent = (action) => () => this.current && action(this.current);
    onKeys(this.body, {
      ArrowUp: () => step(-1),
      ArrowDown: () => step(1),
      Home: () => this.focus(this.shown[0]?.row),
      End: () => this.focus(this.shown.at(-1)?.row),
      ArrowLeft: onCurrent((row) =>
        this.canFold(row) && !this.isFolded(row) ? this.fold([row], true) : this.focus(row.parent),
      ),
      ArrowRight: onCurrent((row) => this.canFold(row) && (this.isFolded(row) ? this.fold([row], false) : step(1))),
      Enter: onCurrent((row) => this.toggle(row)),
      " ": onCurrent((row) => this.toggle(row)),
    });
  }
}
