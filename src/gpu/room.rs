//! How many queries of each kind to start with.

#[derive(Clone, Copy)]
pub(crate) struct Room {
    pub timestamps: u32,
    pub statistics: u32,
}

impl Room {
    pub(crate) const PROBE: Self = Self {
        timestamps: 1,
        statistics: 0,
    };

    /// For a single-shot that says how many sections will come inside it.
    pub(crate) fn for_sections(sections: u32, views: u8) -> Self {
        let statistics = (sections + 1)
            .saturating_mul(views.max(1).into())
            .min(1 << 30);
        Self {
            timestamps: 2 * statistics + statistics / 2,
            statistics,
        }
    }
}
