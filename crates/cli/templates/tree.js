// A table of sections that can be sorted, folded and searched.

const percent = (share) => (share > 0 && share < 0.01 ? "<1%" : `${Math.round(100 * share)}%`);

const shareBar = (share) =>
  html(
    "span",
    { class: "share" },
    html("i", { style: `--share:${100 * Math.min(share, 1)}%` }),
    percent(share),
  );

/** `room` is how wide a window must be to show the column. */
const COLUMNS = [
  { title: "Share of frame", value: (row) => row.share, cell: shareBar, room: "medium" },
  { title: "GPU mean", value: (row) => row.gpu_mean, cell: time },
  { title: "Median", value: (row) => row.gpu?.p50, cell: time, room: "wide" },
  { title: "p95", value: (row) => row.gpu?.p95, cell: time, room: "medium" },
  { title: "Max", value: (row) => row.gpu?.max, cell: time, room: "medium" },
  { title: "Total", value: (row) => row.total, cell: time, room: "medium" },
  { title: "Runs", value: (row) => row.runs, cell: count, room: "medium" },
  { title: "Self", value: (row) => row.gpu_self, cell: time, room: "wide" },
  { title: "CPU mean", value: (row) => row.cpu?.mean, cell: time, room: "small" },
  { title: "Calls", value: (row) => row.calls, cell: count, room: "wide" },
];
const STEP_COLUMNS = [
  { title: "Share", value: (row) => row.share, cell: shareBar, room: "medium" },
  { title: "Total", value: (row) => row.total, cell: time, sortsAtFirst: true },
  { title: "A call", value: (row) => row.one_call, cell: time, room: "small" },
  { title: "Calls", value: (row) => row.all_calls, cell: count, room: "medium" },
  { title: "CPU total", value: (row) => row.cpu_total, cell: time, room: "wide" },
];
const NAME_COLUMN = { title: "Section", value: (row) => row.name };

class Tree {
  /** A larger tree starts folded. */
  static MOST_ROWS_UNFOLDED = 100;
  static MOST_INDENTS = 10;

  /** `rows` has each section before its children. */
  constructor(card, rows, columns) {
    Object.assign(this, { card, rows, body: $("tbody", card), search: $("[type=search]", card) });
    this.top = { children: [], path: "" };
    const ancestors = [this.top];
    for (const row of rows) {
      const parent = ancestors[row.depth];
      const path = `${parent.path}/${row.name.toLowerCase()}`;
      Object.assign(row, { parent, path, children: [], folded: rows.length > Tree.MOST_ROWS_UNFOLDED });
      parent.children.push(row);
      ancestors[row.depth + 1] = row;
    }
    this.columns = columns.filter((column) => rows.some((row) => column.value(row) != null));
    // Without GPU times, a narrow window has room for the CPU's.
    if (!rows.some((row) => row.gpu)) this.columns = this.columns.map((column) => ({ ...column, room: null }));
    $("thead", card).append(this.drawTitles());

    this.search.oninput = () => this.fold(false);
    $(".unfold-all", card).onclick = () => this.fold(false);
    $(".fold-all", card).onclick = () => this.fold(true);
    this.listenToKeys();
    this.draw();
  }

  /** The only section with these names. */
  find(path) {
    let found = [this.top];
    for (const name of path) {
      found = found.flatMap((row) => row.children.filter((child) => child.name === name));
    }
    return found.length === 1 ? found[0] : null;
  }

  fold(folded) {
    for (const row of this.rows) row.folded = folded;
    this.draw();
  }

  drawTitles() {
    const title = (column) => {
      const button = html("button", { type: "button" }, column.title);
      const cell = html("th", { scope: "col", class: column.room }, button);
      button.onclick = () => this.sortBy(column, cell);
      if (column.sortsAtFirst) this.sortBy(column, cell);
      return cell;
    };
    const spread = html("th", { scope: "col", class: "spread" }, "Distribution");
    return html("tr", {}, [NAME_COLUMN, ...this.columns].map(title), spread);
  }

  /** Goes from the usual direction to the other one, and then back to recording order. */
  sortBy(column, cell) {
    const usual = column === NAME_COLUMN ? 1 : -1;
    const before = this.sort?.column === column ? this.sort.direction : 0;
    const direction = before === 0 ? usual : before === usual ? -usual : 0;
    this.sort = direction ? { column, direction } : null;
    $("[aria-sort]", this.card)?.removeAttribute("aria-sort");
    if (direction) cell.setAttribute("aria-sort", direction > 0 ? "ascending" : "descending");
    this.draw();
  }

  /** Rows without the value come last either way. */
  sorted(siblings) {
    if (!this.sort) return siblings;
    const { column, direction } = this.sort;
    return [...siblings].sort((...rows) => {
      const [a, b] = rows.map(column.value);
      if (a == null || b == null) return (a == null) - (b == null);
      return direction * (typeof a === "string" ? a.localeCompare(b, "en", { numeric: true }) : a - b);
    });
  }

  /** The rows with `text` in their path and those above them, less what is folded away. */
  listed(text) {
    const matches = new Set();
    for (const row of this.rows.filter((row) => row.path.includes(text, 1))) {
      for (let step = row; step && !matches.has(step); step = step.parent) matches.add(step);
    }
    const below = (parent) =>
      this.sorted(parent.children.filter((row) => matches.has(row))).flatMap((row) =>
        row.folded ? [row] : [row, ...below(row)],
      );
    return below(this.top);
  }

  draw() {
    const text = this.search.value.trim().toLowerCase();
    this.shown = this.listed(text);
    if (!this.shown.includes(this.current)) this.current = this.shown[0];
    const lines = document.createDocumentFragment();
    for (const row of this.shown) {
      row.element ??= this.drawRow(row);
      row.element.tabIndex = row === this.current ? 0 : -1;
      row.element.classList.toggle("match", text !== "" && row.name.toLowerCase().includes(text));
      row.element.setAttribute("aria-selected", Boolean(row.details));
      if (row.children.length) row.element.setAttribute("aria-expanded", !row.folded);
      lines.append(row.element, row.details ?? "");
    }
    this.body.replaceChildren(lines);
    $(".empty", this.card).hidden = this.shown.length > 0;
  }

  drawRow(row) {
    const twisty = html("span", { class: "twisty" });
    const name = html(
      "div",
      { class: "name", style: `--depth:${Math.min(row.depth, Tree.MOST_INDENTS)}` },
      twisty,
      html("i", row.color ? { style: `--color:${rgb(row.color)}` } : { class: "rest" }),
      html("span", { title: row.name }, nameText(row.name), row.notes.map((note) => html("small", {}, note)), row.line ? html("small", { class: "line" }, row.line) : null),
    );
    const cell = (column) => {
      const value = column.value(row);
      return html("td", { class: column.room }, value == null ? "–" : column.cell(value));
    };
    const side = row.gpu ? "gpu" : "cpu";
    const element = html(
      "tr",
      { "aria-level": row.depth + 1 },
      html("th", { scope: "row" }, name),
      this.columns.map(cell),
      html("td", { class: "spread" }, row[side]?.samples > 1 ? distribution(row[side], side) : null),
    );
    element.onclick = (event) => {
      if (event.target === twisty && row.children.length) this.setFolded(row, !row.folded);
      else if (getSelection().isCollapsed) this.toggleDetails(row);
    };
    return element;
  }

  setFolded(row, folded) {
    row.folded = folded;
    this.draw();
    this.focus(row);
  }

  toggleDetails(row) {
    const details = html(
      "div",
      {},
      html("p", {}, html("b", {}, nameText(row.name)), row.notes.map((note) => ` · ${note}`)),
      row.about && html("p", {}, row.about.split("`").map((text, index) => (index % 2 ? html("code", {}, text) : text))),
      facts(row.facts),
      html("div", { class: "figures" }, ["gpu", "cpu"].map((side) => distributionFigure(row[side], side))),
    );
    const cell = html("td", { colspan: this.columns.length + 2 }, details);
    row.details = row.details ? null : html("tr", { class: "details" }, cell);
    this.draw();
    this.focus(row);
  }

  focus(row) {
    if (!row?.element) return;
    this.current.element.tabIndex = -1;
    this.current = row;
    row.element.tabIndex = 0;
    row.element.focus();
  }

  listenToKeys() {
    const step = (by) => this.focus(this.shown[this.shown.indexOf(this.current) + by]);
    const toggleDetails = () => this.toggleDetails(this.current);
    onKeys(this.body, {
      ArrowUp: () => step(-1),
      ArrowDown: () => step(1),
      Home: () => this.focus(this.shown[0]),
      End: () => this.focus(this.shown.at(-1)),
      ArrowLeft: () => {
        const row = this.current;
        if (row.children.length && !row.folded) this.setFolded(row, true);
        else this.focus(row.parent);
      },
      ArrowRight: () => {
        const row = this.current;
        if (row.children.length && row.folded) this.setFolded(row, false);
        else if (row.children.length) step(1);
      },
      Enter: toggleDetails,
      " ": toggleDetails,
    });
  }
}
