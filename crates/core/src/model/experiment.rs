//! What an experiment compares, and which part a call has in it.

pub const MAX_VARIANTS: usize = 256;
/// Of all the experiments of one run together.
pub const MAX_VARIANTS_IN_ALL: usize = 4096;

#[derive(Clone, Debug, PartialEq)]
pub struct ExperimentSetup {
    /// No other experiment has it.
    pub id: u16,
    pub name: String,
    pub variants: Vec<String>,
    /// A difference of at most this share counts as none.
    pub margin: f64,
}

impl ExperimentSetup {
    pub const DEFAULT_MARGIN: f64 = 0.01;

    pub fn is_valid(&self) -> bool {
        (2..=MAX_VARIANTS).contains(&self.variants.len()) && (0.0..1.0).contains(&self.margin)
    }
}

/// One use of an experiment.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Trial {
    pub experiment: u16,
    pub variant: u8,
    /// A round runs every variant twice: in a block of random order, and later in that order backwards.
    pub round: u32,
    pub is_backwards: bool,
}
