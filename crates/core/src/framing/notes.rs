//! The notes that a report gets from what a program did.

use std::time::Duration;

use crate::activity::{Step, Submit};
use crate::report::units::ShortTime;

/// The start of a word of an engine's name in lower case, and what makes it name its work.
const SWITCHES: [(&str, &str); 7] = [
    ("ggml", "Run it with GGML_VK_DEBUG_MARKERS=1 to get them."),
    (
        "wgpu",
        "wgpu gives them with its instance flag `Debug`, as by WGPU_DEBUG=1.",
    ),
    ("dxvk", "Run it with DXVK_DEBUG=markers to get them."),
    (
        "vkd3d",
        "If it is vkd3d-proton, run it with VKD3D_CONFIG=debug_utils to get them.",
    ),
    (
        "angle",
        "Run it with ANGLE_ENABLE_DEBUG_MARKERS=1 to get them.",
    ),
    ("godot", "Run it with --verbose to get them."),
    ("qt", "Run it with QSG_RHI_PROFILE=1 to get them."),
];

pub(super) fn note_on_no_labels(engine: &str) -> String {
    let engine = engine.to_lowercase();
    let known = SWITCHES
        .iter()
        .find(|(name, _)| engine.starts_with(name) || engine.contains(&format!(" {name}")));
    let switch = known.map_or("Many programs have a debug mode that gives them.", |it| {
        it.1
    });
    format!(
        "The program has no debug labels, so rows are named by size, format and shader hash. {switch}"
    )
}

pub(super) fn note_on_stall(submit: &Submit, age: u64) -> String {
    const MOST_NAMES: usize = 8;
    let mut names = Vec::new();
    for step in submit.scripts().flat_map(|script| &script.steps) {
        if let Step::Begin(_, name, _) = step
            && names.len() <= MOST_NAMES
            && !names.contains(&&*name.text)
        {
            names.push(if names.len() < MOST_NAMES {
                &name.text
            } else {
                "and more"
            });
        }
    }
    let holds = if names.is_empty() {
        "only barriers".into()
    } else {
        names.join(", ")
    };
    let (number, age) = (submit.number, ShortTime(Duration::from_nanos(age)));
    format!(
        "The GPU never finished submit {number}, which had waited {age} by the end. It holds: {holds}."
    )
}
