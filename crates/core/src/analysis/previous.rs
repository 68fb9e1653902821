//! Telling whether a list has the same paths as the one before, as most frames do. Its calls then need
//! no look-up, which would make a section cost a sixth more instructions.

use crate::model::{Call, Calls};

#[derive(Default)]
pub(super) struct PreviousList {
    /// Each of its calls had a sample, so none of their nodes has made room for another.
    pub is_reusable: bool,
    paths: Vec<[u64; 2]>,
    names: Vec<u8>,
}

/// All that decides a call's node, given the names.
fn path(call: &Call) -> [u64; 2] {
    let name = u64::from(call.name_start) | u64::from(call.name_len) << 32;
    let rest = u64::from(call.queue) << 48 | (call.kind as u64) << 56;
    [name | rest, call.parent.into()]
}

impl PreviousList {
    /// If they differ, `calls` takes its place.
    pub(super) fn is_repeated_by(&mut self, calls: &Calls) -> bool {
        let paths = calls.list.iter().map(path);
        let is_repeated = self.is_reusable
            && (self.paths.len(), &self.names) == (paths.len(), &calls.names)
            && paths
                .clone()
                .zip(&self.paths)
                .all(|(new, old)| new[0] == old[0] && new[1] == old[1]);
        if !is_repeated {
            self.is_reusable = true;
            self.names.clone_from(&calls.names);
            self.paths.clear();
            self.paths.extend(paths);
        }
        is_repeated
    }

    /// Gives back the memory of lists that were much longer than this many calls.
    pub(super) fn shrink_to(&mut self, calls: usize) {
        if self.paths.capacity() > 2 * calls + 16 {
            *self = Self::default();
        }
    }
}
