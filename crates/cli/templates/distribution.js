// How a section's times are spread, from its shortest to its longest on a log scale.

/** Where `nanos` lies, from 0 to 100. */
function placeIn({ min, max }, nanos) {
  return max > min ? (100 * Math.log((nanos + 1) / (min + 1))) / Math.log((max + 1) / (min + 1)) : 50;
}

/** A histogram or, for a saved report, which has none, a box from the median to p95. */
function distribution(stats, side) {
  const [median, p95] = [stats.p50, stats.p95].map((nanos) => placeIn(stats, nanos));
  const shapes = stats.bins.length
    ? bars(stats)
    : [
        svg("path", { class: "whisker", d: "M0,20V80M0,50H100M100,20V80" }),
        svg("rect", { x: median, width: p95 - median, y: 20, height: 60 }),
      ];
  const label = `from ${time(stats.min)} to ${time(stats.max)}, median ${time(stats.p50)}`;
  return svg(
    "svg",
    {
      class: `distribution ${side}`,
      viewBox: "0 0 100 100",
      preserveAspectRatio: "none",
      role: "img",
      "aria-label": `${side.toUpperCase()} times ${label}`,
    },
    stats.max > stats.min ? shapes : [],
    svg("path", { class: "median", d: `M${median},0V100` }),
  );
}

/** One sample among millions still gets a bar that can be seen. */
function bars({ bins }) {
  const [most, width] = [Math.max(...bins), 100 / bins.length];
  const bar = (samples, index) =>
    samples ? `M${index * width},100v${-Math.max((100 * samples) / most, 9)}h${0.86 * width}V100Z` : "";
  return [svg("path", { class: "bars", d: bins.map(bar).join("") })];
}

function facts(pairs) {
  const fact = ([name, value]) => html("div", {}, html("dt", {}, name), html("dd", {}, value));
  return html("dl", { class: "facts" }, pairs.map(fact));
}

/** The large form, with all the numbers. */
function distributionFigure(stats, side) {
  if (!stats) return null;
  const samples = `${count(stats.samples)} ${stats.samples === 1 ? "sample" : "samples"}`;
  const end = (nanos) => html("span", {}, time(nanos));
  const times = [["mean", stats.mean], ["median", stats.p50], ["p95", stats.p95], ["p99", stats.p99]];
  return html(
    "figure",
    {},
    html("figcaption", {}, html("b", { class: side }, side.toUpperCase()), ` ${samples}`),
    distribution(stats, side),
    html("div", { class: "ends" }, end(stats.min), html("span", {}, "log scale"), end(stats.max)),
    facts(times.map(([name, nanos]) => [name, time(nanos)])),
  );
}
