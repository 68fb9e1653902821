//! Finding the file that a layer is writing, from the name that the user knows.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use same_file::is_same_file;

use super::keeping::{EXTRA_FOLDER, stem};
use super::recordings::recordings_in;
use crate::destination::folder_of;

/// The layer writes ten times a second, even in a pause. Some file systems keep times to 2 seconds.
const QUIET: Duration = Duration::from_secs(3);

/// `path` is a launcher's folder, a recording in one, or the name that a run will give its
/// recording. Of several, it gives the largest.
pub fn growing_recording(path: &Path) -> Option<PathBuf> {
    let mut files = Vec::new();
    if path.is_dir() {
        files.extend(recordings_in(path));
    } else {
        let file = fs::canonicalize(path).unwrap_or(path.to_owned());
        let (folder, stem) = (folder_of(&file), stem(&file));
        files.extend(recordings_in(folder).filter(|it| is_same_file(it, path).unwrap_or(false)));
        // A run's folder is `STEM.DATE.XXXXXX`.
        let is_of_run = |it: &PathBuf| {
            let name = it.file_name().unwrap_or_default().to_string_lossy();
            name.rsplitn(3, '.').nth(2) == Some(&stem)
        };
        let runs = fs::read_dir(folder.join(EXTRA_FOLDER))
            .into_iter()
            .flatten();
        let runs = runs.flatten().map(|it| it.path()).filter(is_of_run);
        files.extend(runs.flat_map(|run| recordings_in(&run)));
    }
    let with_size = |file: PathBuf| {
        let metadata = fs::metadata(&file).ok()?;
        let age = metadata.modified().ok()?.elapsed().unwrap_or_default();
        (age < QUIET).then_some((metadata.len(), file))
    };
    Some(files.into_iter().filter_map(with_size).max()?.1)
}
