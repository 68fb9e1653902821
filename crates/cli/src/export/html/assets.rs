//! The page's style and script, from the folder `templates`.

macro_rules! files {
    ($folder:literal: $($name:literal),+ $(,)?) => {
        concat!($(include_str!(concat!("../../../templates/", $folder, "/", $name))),+)
    };
}

/// What the page of a comparison shares with that of a run.
pub const BASE_STYLE: &str = files!("styles": "base.css");
pub const STYLE: &str =
    files!("styles": "controls.css", "summary.css", "frames.css", "sections.css", "kernels.css");

/// Each comes after those whose values it needs as it loads.
const MODULES: &str = files!("scripts":
    "dom.js", "units.js", "scales.js", "run.js", "place.js", "ledger.js", "ranges.js", "rows.js",
    "verdict.js", "figures.js", "summary.js", "range_form.js", "plot.js", "graph.js", "tracks.js",
    "bar_words.js", "timeline.js", "frames.js", "distribution.js", "kernels.js", "details.js", "columns.js",
    "listing.js", "row_cells.js", "table.js", "sections.js", "main.js",
);

/// All modules as one. They then share a scope, and so need no imports.
pub fn script() -> String {
    let mut is_import = false;
    let lines = MODULES.split_inclusive('\n').filter(|line| {
        let drops = is_import || line.starts_with("import ");
        is_import = drops && !line.trim_end().ends_with(';');
        !drops
    });
    lines.collect()
}
