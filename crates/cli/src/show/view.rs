//! Which sections to show.

use std::num::NonZeroUsize;

use ash_profiler::{Report, SectionReport};

use crate::terminal;
use crate::tree::{Node, nodes, path_text};

#[derive(clap::Args)]
#[command(next_help_heading = "Choosing sections")]
pub struct View {
    /// Print everything, and not only what fits a screen
    #[arg(long)]
    all: bool,
    /// Only the sections with TEXT in their path, in any case, and those around and inside them
    #[arg(long, value_name = "TEXT")]
    filter: Option<String>,
    /// Only the top N levels of the tree
    #[arg(long, value_name = "N")]
    depth: Option<NonZeroUsize>,
    /// In place of the tree, the N sections with the most GPU time of their own
    #[arg(long, value_name = "N")]
    top: Option<NonZeroUsize>,
}

impl View {
    pub fn is_default(&self) -> bool {
        !self.all && self.filter.is_none() && self.depth.or(self.top).is_none()
    }

    pub fn apply(&self, report: &mut Report) {
        let of_kinds = report.step_kinds.iter_mut().map(|kind| &mut kind.sections);
        for roots in of_kinds.chain([&mut report.sections, &mut report.single_shots]) {
            self.apply_to_tree(roots);
        }
        for frame in &mut report.worst_frames {
            match self.top {
                // They have no self times to rank by.
                Some(_) => frame.sections.clear(),
                None => self.apply_to_tree(&mut frame.sections),
            }
        }
        if let Some(text) = &self.filter
            && report.sections.is_empty()
            && report.single_shots.is_empty()
        {
            terminal::warn(format_args!("no section has {text:?} in its path"));
        }
    }

    fn apply_to_tree(&self, roots: &mut Vec<SectionReport>) {
        let text = self.filter.as_deref().unwrap_or_default().to_lowercase();
        keep_matches(roots, "", &text);
        if let Some(depth) = self.depth {
            keep_levels(roots, depth.get());
        }
        if let Some(count) = self.top {
            *roots = costliest(roots, &text, count.get());
        }
    }
}

/// `above` and `text` are in lower case.
fn keep_matches(siblings: &mut Vec<SectionReport>, above: &str, text: &str) {
    siblings.retain_mut(|section| {
        let path = above.to_owned() + &section.name.to_lowercase();
        path.contains(text) || {
            keep_matches(&mut section.children, &(path + "/"), text);
            !section.children.is_empty()
        }
    });
}

/// The last level stands for all below it, so what it had in its children becomes its own.
fn keep_levels(siblings: &mut [SectionReport], levels: usize) {
    for section in siblings {
        if levels > 1 {
            keep_levels(&mut section.children, levels - 1);
        } else if !std::mem::take(&mut section.children).is_empty() {
            section.gpu_self = section.gpu.map(|gpu| gpu.mean);
        }
    }
}

/// Ranks by self time, so that a parent is not listed for what its children did. Sections with no
/// GPU time follow, by CPU time.
fn costliest(roots: &[SectionReport], text: &str, count: usize) -> Vec<SectionReport> {
    let mut nodes = nodes(roots);
    nodes.retain(|node| node.path.join("/").to_lowercase().contains(text));
    nodes.sort_by_key(|Node { section, .. }| {
        let gpu = section.gpu.map(|gpu| {
            let own = section.gpu_self.unwrap_or(gpu.mean);
            own.as_nanos().saturating_mul(gpu.samples as u128)
        });
        let cpu = section.cpu.map(|cpu| cpu.total);
        std::cmp::Reverse((gpu, cpu))
    });
    let flat = |node: &Node<'_>| {
        let mut section = node.section.clone();
        section.name = path_text(&node.path);
        section.children.clear();
        section
    };
    nodes.iter().take(count).map(flat).collect()
}
