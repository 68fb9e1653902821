//! Where in a command buffer the next command goes, which decides what is legal there.

/// The subpass that is being recorded.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Inside {
    /// The queries that a timestamp takes, or `None` where only secondaries may go.
    pub views: Option<u32>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Place {
    BeforeAnyWork,
    Outside,
    Inside(Inside),
    Suspended,
}
