//! How many queries to reset for a block whose sections are not known yet: twice what was needed
//! before. Only a profiler without host reset has to guess.

use foldhash::HashMap;

const LEAST_FOR_FRAME: u32 = 1024;
const LEAST_FOR_SINGLE_SHOT: u32 = 256;
/// A peak is remembered for at least this many blocks, so that a rare heavy frame still fits.
const PEAK_MEMORY: u32 = 1024;
const NAMES_KEPT: usize = 256;

#[derive(Default)]
pub(super) struct Headroom {
    frames: Peak,
    jobs: Peak,
    /// Large jobs go by name, so that one of them does not make a thousand small ones large.
    large_jobs: HashMap<String, u32>,
}

#[derive(Default)]
struct Peak {
    latest: u32,
    earlier: u32,
    blocks: u32,
}

impl Headroom {
    pub(super) fn for_frame(&self) -> u32 {
        twice(self.frames.get()).max(LEAST_FOR_FRAME)
    }

    /// A pre-recorded buffer may get no second chance, so it starts with as much as a frame.
    pub(super) fn for_job(&self, name: &str, prerecorded: bool) -> u32 {
        let least = if prerecorded {
            LEAST_FOR_FRAME
        } else {
            LEAST_FOR_SINGLE_SHOT
        };
        let usual = twice(self.jobs.get()).clamp(least, LEAST_FOR_FRAME);
        self.large_jobs
            .get(name)
            .map_or(usual, |&demand| twice(demand))
    }

    pub(super) fn note_frame(&mut self, demand: u32) {
        self.frames.note(demand);
    }

    pub(super) fn note_job(&mut self, name: &str, demand: u32) {
        self.jobs.note(demand);
        // Halving lets a name that was large once come down again.
        let demand = self
            .large_jobs
            .remove(name)
            .map_or(demand, |before| demand.max(before / 2));
        if twice(demand) > LEAST_FOR_FRAME {
            if self.large_jobs.len() == NAMES_KEPT {
                self.large_jobs.clear();
            }
            self.large_jobs.insert(name.into(), demand);
        }
    }
}

impl Peak {
    fn get(&self) -> u32 {
        self.latest.max(self.earlier)
    }

    fn note(&mut self, demand: u32) {
        self.blocks += 1;
        if self.blocks == PEAK_MEMORY {
            *self = Self {
                earlier: self.latest,
                ..Self::default()
            };
        }
        self.latest = self.latest.max(demand);
    }
}

fn twice(demand: u32) -> u32 {
    2 * demand.min(1 << 30)
}
