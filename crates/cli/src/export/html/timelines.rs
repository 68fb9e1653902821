//! Which frames have a timeline: all that the page lists, and then the slowest of the run and of
//! ever shorter stretches of it.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use ash_profiler::Report;
use indexmap::{IndexMap, IndexSet};
use serde::Serialize;

use super::bars::{Label, Timeline};
use super::fitting::bytes_of;
use super::layout::{BAR_BYTES, FRAME_BYTES};
use super::survey::{Glimpse, Survey};

const MOST_BYTES: usize = 1_500_000;
/// Roughly what a frame takes without its bars.
const HEADING_BYTES: usize = 250;

pub struct Timelines {
    /// The most wanted is first.
    wanted: IndexMap<u64, Option<Timeline>>,
    /// So many of them are listed on the page.
    listed: usize,
    /// A frame with the median interval.
    pub typical: Option<(u64, u64)>,
}

impl Timelines {
    pub fn plan(report: &Report, survey: &Survey) -> Self {
        let frames = &survey.frames;
        let ranked = |time: fn(&Glimpse) -> u64| {
            let mut ranked = Vec::from_iter(frames);
            ranked.sort_by_key(|frame| Reverse(time(frame)));
            ranked
        };
        let (by_interval, by_gpu) = (ranked(|it| it.interval), ranked(|it| it.gpu));
        // Under `--every`, most frames have nothing to show on the GPU.
        let has_gpu_times = frames.iter().any(|it| it.gpu > 0);
        let timed = Vec::from_iter(by_interval.iter().filter(|it| it.gpu > 0 || !has_gpu_times));
        let typical = timed
            .get(timed.len() / 2)
            .map(|it| (it.number, it.interval));
        let worst = report.worst_frames.iter().map(|it| it.frame);
        let listed = worst.chain(report.hitches.iter().map(|it| it.frame));
        let listed = listed.chain(typical.map(|(number, _)| number));
        let mut wanted = IndexMap::from_iter(listed.map(|number| (number, None)));
        let listed = wanted.len();

        let mut bytes = 0;
        'plan: for count in (0..usize::BITS).map(|level| 1 << level) {
            let stretches = frames.chunks(frames.len().div_ceil(count).max(1));
            let slowest =
                stretches.filter_map(|it| it.iter().max_by_key(|it| it.interval.max(it.gpu)));
            let [by_interval, by_gpu] =
                [&by_interval, &by_gpu].map(|it| it.iter().copied().take(count / 2));
            for frame in by_interval.chain(by_gpu).chain(slowest) {
                if wanted.insert(frame.number, None).is_none() {
                    bytes += HEADING_BYTES + (frame.bars * BAR_BYTES).min(FRAME_BYTES);
                }
                // It is only an estimate, so some more are at hand.
                if bytes > 2 * MOST_BYTES || wanted.len() >= frames.len() {
                    break 'plan;
                }
            }
        }
        Self {
            wanted,
            listed,
            typical,
        }
    }

    pub fn add(&mut self, number: u64, timeline: impl FnOnce() -> Timeline) {
        if let Some(place) = self.wanted.get_mut(&number) {
            *place = Some(timeline());
        }
    }

    pub fn finish(self, room: usize) -> TimelineData {
        let (mut data, mut labels, mut bytes) = (TimelineData::default(), IndexSet::new(), 0);
        for (rank, (number, timeline)) in self.wanted.into_iter().enumerate() {
            let Some(mut timeline) = timeline else {
                continue;
            };
            let (known, own) = (labels.len(), std::mem::take(&mut timeline.labels));
            let places = Vec::from_iter(own.into_iter().map(|label| labels.insert_full(label).0));
            (timeline.bars.iter_mut()).for_each(|bar| bar.label = places[bar.label]);
            bytes += bytes_of(&timeline) + labels[known..].iter().map(bytes_of).sum::<usize>();
            if bytes > MOST_BYTES.min(room) && rank >= self.listed {
                labels.truncate(known);
                break;
            }
            data.frames.insert(number, timeline);
        }
        data.labels.extend(labels);
        data
    }
}

#[derive(Default, Serialize)]
pub struct TimelineData {
    labels: Vec<Label>,
    pub frames: BTreeMap<u64, Timeline>,
}
