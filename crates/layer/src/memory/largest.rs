//! The largest buffers and images so far, live or not.

use std::sync::Arc;

use ash::vk;
use ash_profiler_core::activity::entries;

use crate::objects::Object;

/// More than a report lists, as some may turn out to be alike.
const KEPT: usize = 32;
const MAX_NAME_CHARS: usize = 256;

pub struct Resource {
    /// It may get its name later.
    pub object: Arc<Object>,
    /// That of an image.
    pub size: Option<vk::Extent2D>,
    pub bytes: u64,
    pub heap: u32,
}

/// The largest is first.
#[derive(Default)]
pub struct Largest(Vec<Resource>);

impl Largest {
    pub fn add(&mut self, new: Resource) {
        let place = self.0.partition_point(|it| it.bytes >= new.bytes);
        if place == KEPT {
            return;
        }
        self.0.insert(place, new);
        if self.0.len() > KEPT {
            // A staging buffer that is made anew in each frame must not crowd the others out.
            let is_repeat = |index: usize| {
                self.0[..index]
                    .iter()
                    .rev()
                    .take_while(|it| it.bytes == self.0[index].bytes)
                    .any(|it| it.is_like(&self.0[index]))
            };
            let spare = (0..KEPT).find(|&index| index != place && is_repeat(index));
            self.0.remove(spare.unwrap_or(KEPT));
        }
    }

    pub fn entry(&self) -> entries::Resources {
        let entry = |it: &Resource| entries::Resource {
            name: it
                .object
                .name()
                .map(|name| name.chars().take(MAX_NAME_CHARS).collect()),
            about: it.size.map_or("buffer".into(), |size| {
                format!("image {}x{}", size.width, size.height)
            }),
            bytes: it.bytes,
            heap: it.heap,
        };
        let mut list = Vec::new();
        for entry in self.0.iter().map(entry) {
            if !list.contains(&entry) {
                list.push(entry);
            }
        }
        entries::Resources { list }
    }
}

impl Resource {
    /// One without a name may yet get one, unless the program has destroyed it.
    fn is_like(&self, other: &Self) -> bool {
        let name = other.object.name();
        let is_settled = name.is_some() || Arc::strong_count(&other.object) == 1;
        is_settled && (self.size, self.heap, self.object.name()) == (other.size, other.heap, name)
    }
}
