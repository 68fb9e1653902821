//! What all the formats say in the same way.

use std::path::Path;

use ash_profiler_core::model::ThreadInfo;

pub fn cannot_write(path: &Path) -> String {
    format!("cannot write {path:?}")
}

pub fn thread_name(thread: &ThreadInfo) -> String {
    match &thread.name {
        Some(name) => name.to_string(),
        None => format!("thread {}", thread.id),
    }
}
