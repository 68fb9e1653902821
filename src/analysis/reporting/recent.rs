//! The window's frames one by one, for a graph.

use std::time::Duration;

use super::overwrite;
use crate::analysis::history::{FrameHistory, FrameSamples, Node};
use crate::model::color_of;
use crate::report::{RecentFrame, RecentSection};

/// Looks only at the frames that `out` lacks.
pub(crate) fn update_recent_frames(out: &mut Vec<RecentFrame>, history: &FrameHistory) {
    let oldest = history
        .window()
        .next()
        .map_or(u64::MAX, |frame| frame.number);
    let expired = out.partition_point(|frame| frame.number < oldest);
    out.rotate_left(expired);
    let current = out.len() - expired;
    overwrite(out, history.window().enumerate(), |out, (index, frame)| {
        if index >= current || out.number != frame.number {
            write_frame(out, frame, history.nodes());
        }
    });
}

fn write_frame(out: &mut RecentFrame, frame: &FrameSamples, nodes: &[Node]) {
    out.number = frame.number;
    out.interval = frame.interval.map(Duration::from_nanos);
    out.gpu = frame.gpu(0).map(|(span, _)| Duration::from_nanos(span));
    out.hitch = frame.hitch;
    out.compiles = frame.compiles;
    out.sections.clear();
    for sample in &frame.samples {
        let node = &nodes[sample.node as usize];
        let on_main_queue = |node: &Node| node.last.queue == 0;
        if let Some(gpu) = sample.times.gpu.get()
            && node.lived_in(frame.intake)
            && on_main_queue(node)
            && !Node::ancestors(nodes, node.parent).any(on_main_queue)
        {
            out.sections.push(RecentSection {
                color: color_of(&node.name, node.last.color),
                gpu: Duration::from_nanos(gpu),
            });
        }
    }
}
