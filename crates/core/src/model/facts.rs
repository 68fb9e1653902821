//! Facts: named counts on calls, such as draws or bytes.
//!
//! A source only has to [`add`](Facts::add) one. Recordings, reports and exports take any name.

pub const BYTES: &str = "bytes";
pub const ITEMS: &str = "items";
/// The pipeline statistics, in Vulkan's order.
pub const INVOCATIONS: [&str; 3] = [
    "vertex_invocations",
    "fragment_invocations",
    "compute_invocations",
];

pub const DRAWS: &str = "draws";
pub const INDIRECT_DRAWS: &str = "indirect_draws";
pub const VERTICES: &str = "vertices";
pub const CLEARS: &str = "clears";
pub const PIXELS: &str = "pixels";
pub const DISPATCHES: &str = "dispatches";
pub const GROUPS: &str = "groups";
pub const KERNEL_INVOCATIONS: &str = "invocations";
pub const PIPELINE_BINDS: &str = "pipeline_binds";
pub const BARRIERS: &str = "barriers";
pub const BYTES_COPIED: &str = "bytes_copied";
/// Those that the layer takes from the program's commands.
pub const OF_COMMANDS: [&str; 11] = [
    DRAWS,
    INDIRECT_DRAWS,
    VERTICES,
    CLEARS,
    PIXELS,
    DISPATCHES,
    GROUPS,
    KERNEL_INVOCATIONS,
    PIPELINE_BINDS,
    BARRIERS,
    BYTES_COPIED,
];

/// Those that `run --count` gives a dispatch.
pub const OF_KERNELS: [&str; 4] = ["instructions", "flops", "bytes_loaded", "bytes_stored"];

/// The most names in one list of calls, in one row of a report, and in a table's columns.
pub const MAX_FACT_NAMES: usize = 128;
pub const MAX_FACT_NAME_BYTES: usize = 256;

/// What is known of one fact of one call.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Count {
    /// What the call did itself. Its children's counts are added to it, and a call without the fact
    /// did none.
    Own(u64),
    /// What the call and its children did, so that theirs are not added again.
    Total(u64),
    /// Likewise, from a check on this call alone. Calls without the fact were not counted, so the
    /// calls around it have no sum.
    Spot(u64),
    /// The call did some, and nobody knows how many. Neither it nor the calls around it have a sum.
    Unknown,
}

/// The unit of a fact, which its name gives: `B` if one of its words is `bytes`, or else none.
pub fn unit_of(name: &str) -> &'static str {
    let mut words = name.split(|character: char| !character.is_alphanumeric());
    match words.any(|word| word.eq_ignore_ascii_case(BYTES)) {
        true => "B",
        false => "",
    }
}

/// The key for a fact among others that are `taken`: its name, after `fact:` if that is one of them.
pub fn key_among(name: &str, taken: &[&str]) -> String {
    let prefix = if taken.contains(&name) { "fact:" } else { "" };
    format!("{prefix}{name}")
}

/// The facts of one list of calls, in any order. Counts of one name on one call add up.
#[derive(Clone, Debug, Default)]
pub struct Facts {
    /// Each name once, one after another, and where each ends.
    names: String,
    ends: Vec<u32>,
    /// The call, the number of the name, and the count.
    pub(super) list: Vec<(u32, u8, Count)>,
}

impl Facts {
    /// Adds a fact to the call with this index. It gives `false`, and adds nothing, for a name that
    /// is too long or one too many.
    pub fn add(&mut self, call: u32, name: &str, count: Count) -> bool {
        let known = self.names().position(|known| known == name);
        let number = known.unwrap_or(self.ends.len());
        if known.is_none() {
            if number == MAX_FACT_NAMES || name.len() > MAX_FACT_NAME_BYTES {
                return false;
            }
            self.names.push_str(name);
            self.ends.push(self.names.len() as u32);
        }
        self.list.push((call, number as u8, count));
        true
    }

    pub fn len(&self) -> usize {
        self.list.len()
    }

    pub fn is_empty(&self) -> bool {
        self.list.is_empty()
    }

    pub(crate) fn name(&self, number: u8) -> &str {
        let number = usize::from(number);
        let start = number.checked_sub(1).map_or(0, |before| self.ends[before]);
        &self.names[start as usize..self.ends[number] as usize]
    }

    pub fn names(&self) -> impl ExactSizeIterator<Item = &str> {
        (0..self.ends.len() as u8).map(|number| self.name(number))
    }

    /// Each fact as it was added, by call and then by name.
    pub fn sorted(&self) -> Vec<(u32, &str, Count)> {
        let named = |&(call, name, count)| (call, self.name(name), count);
        let mut all: Vec<_> = self.list.iter().map(named).collect();
        all.sort_unstable();
        all
    }

    /// Empties it and keeps its allocations.
    pub fn clear(&mut self) {
        self.names.clear();
        self.ends.clear();
        self.list.clear();
    }

    /// Roughly the memory that it holds.
    pub(super) fn bytes(&self) -> usize {
        self.names.capacity() + self.list.capacity() * size_of::<(u32, u8, Count)>()
    }
}

impl PartialEq for Facts {
    fn eq(&self, other: &Self) -> bool {
        self.sorted() == other.sorted()
    }
}
