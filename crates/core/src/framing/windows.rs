//! Which window a swapchain belongs to. A resize makes a new swapchain, and maybe a new surface.

use crate::activity::entries::Swapchain;

/// Further windows are taken for the last one.
pub const MAX_WINDOWS: usize = 64;
const MAX_SWAPCHAINS: usize = 1024;

#[derive(Default)]
pub struct Windows {
    /// The swapchains that exist, each with its window.
    live: Vec<(Swapchain, u32)>,
    /// By window: the pixels of its newest swapchain.
    pub pixels: Vec<u64>,
}

impl Windows {
    pub fn add(&mut self, swapchain: &Swapchain) {
        let on_same_surface = self
            .live
            .iter()
            .find(|(it, _)| it.surface == swapchain.surface);
        let is_free = |&window: &u32| self.live.iter().all(|&(_, other)| other != window);
        let window = (on_same_surface.map(|&(_, window)| window))
            .or_else(|| (0..MAX_WINDOWS as u32).find(is_free))
            .unwrap_or(MAX_WINDOWS as u32 - 1);
        if self.live.len() == MAX_SWAPCHAINS {
            self.live.remove(0);
        }
        self.live.push((swapchain.clone(), window));
        self.pixels
            .resize(self.pixels.len().max(window as usize + 1), 0);
        self.pixels[window as usize] = u64::from(swapchain.width) * u64::from(swapchain.height);
    }

    pub fn remove(&mut self, id: u64) {
        self.live.retain(|(swapchain, _)| swapchain.id != id);
    }

    /// The windows that one present goes to, each once.
    pub fn of(&self, swapchains: &[u64]) -> impl Iterator<Item = u32> + use<> {
        let window_of = |id: &u64| {
            self.live
                .iter()
                .rfind(|(it, _)| it.id == *id)
                .map(|it| it.1)
        };
        let set = swapchains
            .iter()
            .filter_map(window_of)
            .fold(0_u64, |set, it| set | 1 << it);
        (0..MAX_WINDOWS as u32).filter(move |window| set.max(1) & 1 << window != 0)
    }
}
