//! The line that says what a row is. Its counts are those of one call.

use super::work::with_prefix;
use crate::model::facts::{
    BARRIERS, BYTES_COPIED, DISPATCHES, DRAWS, GROUPS, INDIRECT_DRAWS, PIPELINE_BINDS, PIXELS,
    VERTICES,
};
use crate::model::{Attachment, Pass, PassContent, Shader, Subject, sides_text};
use crate::report::SectionReport;

/// A kernel's line has no more of its specialization constants.
const MOST_CONSTANTS: usize = 4;

/// Gives each of the layer's sections its line.
pub(crate) fn describe(sections: &mut [SectionReport]) {
    for section in sections {
        let mut clauses = Vec::new();
        match section.subject.as_deref() {
            Some(
                subject @ Subject {
                    pass: Some(pass), ..
                },
            ) => {
                clauses.push(target(pass, &section.name));
                clauses.push(content(pass, subject, section));
            }
            Some(subject) => {
                clauses.extend(code(subject, &section.name));
                match subject.kernel() {
                    Some(shader) => clauses.extend(kernel(shader, subject, section)),
                    None => clauses.push(work(section)),
                }
            }
            None => clauses.push(work(section)),
        }
        clauses.retain(|it| !it.is_empty());
        section.about = clauses.join("; ");
        describe(&mut section.children);
    }
}

/// A section's line, with its time for a pixel or an invocation, or its rate.
pub fn about_with_cost(section: &SectionReport) -> String {
    let is_copy = section.facts.contains_key(BYTES_COPIED);
    let rate = section.bytes_per_second.filter(|_| is_copy);
    let cost = (section.ns_per_pixel.map(|it| fine_time(it) + " a pixel"))
        .or(section
            .ns_per_invocation
            .map(|it| fine_time(it) + " an invocation"))
        .or(rate.map(|it| with_prefix(it, "B/s")));
    match cost.filter(|_| !section.about.is_empty()) {
        Some(cost) => format!("{}; {cost}", section.about),
        None => section.about.clone(),
    }
}

/// A GPU takes picoseconds for a pixel.
fn fine_time(nanos: f64) -> String {
    let units = [(1e-3, "ps"), (1.0, "ns"), (1e3, "µs"), (1e6, "ms")];
    let found = units.into_iter().find(|(unit, _)| nanos / unit < 999.5);
    let (unit, name) = found.unwrap_or((1e9, "s"));
    format!("{} {name}", with_prefix(nanos / unit, ""))
}

fn target(pass: &Pass, name: &str) -> String {
    let with = |role: &str| Vec::from_iter(pass.attachments.iter().filter(|it| it.role == role));
    let (colors, resolves) = (with("color"), with("resolve"));
    let mut depth = with("depth");
    depth.extend(with("stencil"));
    let roles = match (colors.len(), depth.first().map(|it| &it.role)) {
        (0, None) => None,
        (0, Some(depth)) => Some(format!("{depth} only")),
        (1, None) => Some("color".to_owned()),
        (1, Some(depth)) => Some(format!("color + {depth}")),
        (count, None) => Some(format!("{count} colors")),
        (count, Some(depth)) => Some(format!("{count} colors + {depth}")),
    };
    // Without debug names, the row's name has the formats.
    let is_unsaid = |it: &&Attachment| !it.is_swapchain && !name.contains(&it.format);
    let formats = colors.iter().chain(&depth).copied().filter(is_unsaid);
    let formats = Vec::from_iter(formats.map(|it| &*it.format)).join(", ");

    let mut phrases = Vec::from_iter(pass.size.map(|it| sides_text(&it)));
    phrases.extend(roles.map(|roles| match &*formats {
        "" => roles,
        formats => format!("{roles} ({formats})"),
    }));
    for (count, noun) in [(pass.layers, "layers"), (pass.samples, "samples")] {
        phrases.extend(count.filter(|&it| it > 1).map(|it| format!("{it} {noun}")));
    }
    let mut say = |word: &str, holds: &dyn Fn(&Attachment) -> bool| {
        let [of_colors, of_depth] =
            [&colors, &depth].map(|all| all.iter().filter(|it| holds(it)).count());
        let color = match of_colors {
            0 => None,
            count if count == colors.len() => Some("color".to_owned()),
            count => Some(format!("{count} of the colors")),
        };
        let which = color
            .into_iter()
            .chain((of_depth > 0).then(|| "depth".to_owned()));
        match of_colors + of_depth {
            0 => {}
            count if count == colors.len() + depth.len() => phrases.push(word.to_owned()),
            _ => phrases.push(format!("{} {word}", Vec::from_iter(which).join(" and "))),
        }
    };
    say("cleared", &|it| it.load.as_deref() == Some("clear"));
    say("loaded", &|it| it.load.as_deref() == Some("load"));
    say("stored", &|it| it.store.as_deref() == Some("store"));
    phrases.extend((!resolves.is_empty()).then(|| "resolved".to_owned()));
    let is_shown = pass.attachments.iter().any(|it| it.is_swapchain);
    phrases.extend(is_shown.then(|| "to the swapchain".to_owned()));
    phrases.join(", ")
}

/// Where the vertices go is up to a shader, so nobody knows that they cover the screen.
fn content(pass: &Pass, subject: &Subject, section: &SectionReport) -> String {
    let shape = match pass.content {
        PassContent::Clear => return "only a clear".into(),
        PassContent::Empty => return "no draws".into(),
        PassContent::Draws => return work(section),
        PassContent::Triangle => "triangle",
        PassContent::Quad => "quad",
    };
    let hash = subject
        .hash
        .as_ref()
        .filter(|&it| !section.name.contains(it));
    let hash = hash.map_or(String::new(), |it| format!(" of #{it}"));
    format!("one {shape}{hash}, likely full-screen")
}

fn in_one_call(section: &SectionReport, fact: &str) -> Option<f64> {
    Some(section.facts.get(fact)? / section.calls.max(1.0))
}

fn counted(count: f64, [one, many]: [&str; 2]) -> String {
    let count = match count {
        ..0.05 => "<0.1".to_owned(),
        ..3.0 => ((count * 10.0).round() / 10.0).to_string(),
        _ => with_prefix(count.round(), ""),
    };
    format!("{count} {}", if count == "1" { one } else { many })
}

fn work(section: &SectionReport) -> String {
    let is_pass = section.subject.as_ref().is_some_and(|it| it.pass.is_some());
    // Nearly all work has one bind and one barrier before it.
    let facts = [
        (DRAWS, 0.0, ["draw", "draws"]),
        (
            INDIRECT_DRAWS,
            0.0,
            ["indirect command", "indirect commands"],
        ),
        (VERTICES, 0.0, ["vertex", "vertices"]),
        (DISPATCHES, 0.0, ["dispatch", "dispatches"]),
        (PIPELINE_BINDS, 1.5, ["bind", "binds"]),
        (
            BARRIERS,
            if is_pass { 1.5 } else { f64::MAX },
            ["barrier", "barriers"],
        ),
    ];
    let mut phrases = Vec::from_iter(facts.into_iter().filter_map(|(fact, least, nouns)| {
        Some(counted(
            in_one_call(section, fact).filter(|&it| it > least)?,
            nouns,
        ))
    }));
    let written = in_one_call(section, PIXELS).filter(|_| section.subject.is_some() && !is_pass);
    phrases.extend(written.map(|it| counted(it, ["pixel", "pixels"])));
    let bytes = in_one_call(section, BYTES_COPIED);
    phrases.extend(bytes.map(|it| with_prefix(it.round(), "B") + " copied"));
    let has_calls = section.calls > 1.0 && !phrases.is_empty();
    phrases.join(", ") + if has_calls { " a call" } else { "" }
}

/// Its hash and entry point, unless its name has them.
fn code(subject: &Subject, name: &str) -> Option<String> {
    let entry_point = subject.kernel().map(|it| it.entry_point.clone());
    let words = entry_point
        .filter(|it| it != "main" && !it.is_empty())
        .into_iter();
    let words = words.chain([format!("#{}", subject.hash.as_ref()?)]);
    Some(Vec::from_iter(words.filter(|it| !name.contains(it))).join(" "))
}

fn kernel(shader: &Shader, subject: &Subject, section: &SectionReport) -> Vec<String> {
    let groups = match (subject.groups, in_one_call(section, GROUPS)) {
        (Some(groups), _) => format!("{} groups", sides_text(&groups)),
        (None, Some(groups)) => format!("on average {}", counted(groups, ["group", "groups"])),
        (None, None) => "indirect groups".into(),
    };
    // Only a row that has passed a limit holds several.
    if subject.shaders.len() > 1 {
        return vec![groups];
    }
    let size = shader.local_size.map(|size| match size {
        [x, 1, 1] => format!(" of {x}"),
        [x, y, 1] => format!(" of {x}x{y}"),
        size => format!(" of {}", sides_text(&size)),
    });
    let mut clauses = vec![groups + &size.unwrap_or_default()];
    clauses.extend(
        shader
            .shared_bytes
            .filter(|&it| it > 0)
            .map(|bytes| match bytes {
                ..1024 => format!("{bytes} B shared"),
                _ => format!("{} KiB shared", with_prefix(bytes as f64 / 1024.0, "")),
            }),
    );
    let constants = shader.constants.iter().map(ToString::to_string);
    let is_unsaid = |it: &String| !section.name.split(' ').any(|word| word == it);
    let mut constants = Vec::from_iter(constants.filter(is_unsaid));
    if constants.len() > MOST_CONSTANTS {
        let more = constants.drain(MOST_CONSTANTS - 1..).count();
        constants.push(format!("and {more} more"));
    }
    clauses.push(constants.join(" "));
    clauses
}
