//! One query of a pool.

use ash::vk;

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Query {
    pub pool: vk::QueryPool,
    pub index: u32,
}

impl Query {
    /// It takes the place of an `Option`, which would make each open section a word longer.
    pub(crate) const NONE: Self = Self {
        pool: vk::QueryPool::null(),
        index: 0,
    };

    #[inline]
    pub(crate) fn is_some(self) -> bool {
        self.pool != vk::QueryPool::null()
    }
}
