//! How to make a program that gives no labels give them.

/// A part of an engine's name in lower case, and what makes it name its work.
const SWITCHES: [(&str, &str); 5] = [
    ("ggml", "Run it with GGML_VK_DEBUG_MARKERS=1 to get them."),
    (
        "wgpu",
        "wgpu gives them with its instance flag `Debug`, as by WGPU_DEBUG=1.",
    ),
    ("dxvk", "Run it with DXVK_DEBUG=markers to get them."),
    ("qt", "Run it with QSG_RHI_PROFILE=1 to get them."),
    (
        "zink",
        "Run it with MESA_GPU_TRACES=markers to get those that it gives to OpenGL.",
    ),
];

pub(super) fn note_on_no_labels(engine: &str) -> String {
    let engine = engine.to_lowercase();
    let known = SWITCHES.iter().find(|(name, _)| engine.contains(name));
    let switch = known.map_or("Many programs have a debug mode that gives them.", |it| {
        it.1
    });
    format!(
        "The program has no debug labels, so rows are named by size, format and shader hash. {switch}"
    )
}
