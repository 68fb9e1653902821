// The card of sections: one search, view and sort for all its tables.

import { $, all, fill, html, input, set } from "./dom.js";
import { isFlatView, isFound } from "./listing.js";
import { go, onLead, onPlace, place } from "./place.js";
import { coverage } from "./ranges.js";
import { trees } from "./rows.js";
import { SectionTable } from "./table.js";

/** @param {SectionTable[]} tables */
function showControls(tables) {
  const [search, column] = [input("#tables [type=search]"), input("#column")];
  search.oninput = () => go({ search: search.value || undefined }, true);
  column.onchange = () => go({ column: column.value });
  for (const button of all("[data-view]")) button.onclick = () => go({ view: button.dataset.view });
  for (const button of all("[data-fold]")) {
    button.onclick = () => {
      for (const table of tables) table.fold(table.tree.rows, button.dataset.fold === "all");
    };
  }
  onPlace(["search", "view", "sort", "range", "versus", "column"], () => {
    search.value = place.search ?? "";
    for (const button of all("[data-view]"))
      set(button, { "aria-pressed": (button.dataset.view === "flat") === isFlatView() });
    $("#folds").hidden = isFlatView() || tables.every(({ tree }) => tree.rows.length === tree.roots.length);
    const { others, second } = tables[0].layout;
    fill(
      column,
      others.map(({ key, title }) => html("option", { value: key }, title)),
    );
    column.value = second?.key ?? "";
    $("#tables .range").textContent = tables[0].tree === trees[0] ? coverage() : "";
  });
}

export function showSections() {
  const tables = trees.filter((tree) => tree.rows.length).map((tree) => new SectionTable(tree));
  if (!tables.length) return;
  onPlace(["range", "versus", "view", "sort", "column"], () => {
    for (const table of tables) {
      table.layout = table.layOut();
      table.drawTitles();
    }
  });
  onPlace(["row", "table"], () => {
    for (const table of tables) table.uncover();
  });
  onPlace(["range", "versus", "view", "sort", "column", "search", "row", "table"], () => {
    for (const table of tables) table.draw();
  });
  showControls(tables);

  onLead((changes) => {
    const table = tables.find((it) => it.opened);
    const row = table?.opened;
    if (changes.row == null || !table || !row) return;
    // A link must not lead to a row that the search or the range hides.
    if (!isFound(row) && changes.search == null) go({ search: undefined });
    if (!table.layout.entries.some((entry) => entry.row === row)) go({ range: undefined, versus: undefined });
    table.uncover();
    table.draw();
    table.focus(row, { preventScroll: true });
    table.elements.get(row)?.scrollIntoView({ block: "center" });
  });
}
