//! What all the formats say in the same way.

use std::path::Path;

pub fn cannot_write(path: &Path) -> String {
    format!("cannot write {path:?}")
}
