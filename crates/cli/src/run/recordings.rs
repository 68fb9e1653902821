//! What the layer writes while the program runs, and where that goes afterwards.

use std::cmp::Reverse;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use tempfile::TempDir;

/// A private folder, in which each process and device that does work has its own recording.
pub struct Folder(TempDir);

/// A recording, and what its status file says.
pub struct Written {
    pub path: PathBuf,
    pub frames: u64,
    pub gpu_time: u64,
    /// It has all the frames that were asked for.
    pub has_enough: bool,
}

impl Folder {
    pub fn new() -> Result<Self> {
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        let folder = builder.prefix("ash-profiler-").tempdir();
        Ok(Self(folder.context("cannot create a temporary folder")?))
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn keep(self) -> PathBuf {
        self.0.keep()
    }

    pub fn layer_has_loaded(&self) -> bool {
        self.path().join("loaded").exists()
    }

    pub fn warnings(&self) -> Vec<String> {
        let text = fs::read(self.path().join("warnings")).unwrap_or_default();
        let mut lines = Vec::from_iter(String::from_utf8_lossy(&text).lines().map(String::from));
        lines.dedup();
        lines
    }

    /// The one with the most GPU time first.
    pub fn recordings(&self) -> Vec<Written> {
        let entries = fs::read_dir(self.path()).into_iter().flatten().flatten();
        let is_recording = |path: &PathBuf| path.extension().is_some_and(|it| it == "ashprof");
        let paths = entries.map(|entry| entry.path()).filter(is_recording);
        let mut all: Vec<_> = paths.map(Written::read).collect();
        all.sort_by_key(|it| (Reverse((it.gpu_time, it.frames)), it.path.clone()));
        all
    }
}

impl Written {
    fn read(path: PathBuf) -> Self {
        let status = fs::read_to_string(path.with_extension("status")).unwrap_or_default();
        let mut numbers = status.split_whitespace().map(|word| word.parse().ok());
        let mut next = || numbers.next().flatten().unwrap_or(0);
        Self {
            frames: next(),
            gpu_time: next(),
            has_enough: next() == 1,
            path,
        }
    }
}

/// The user's file. It is opened before the run, so that a mistake costs no run, and an older
/// recording in it stays until there is a new one.
pub struct Destination {
    path: PathBuf,
    /// It stays open, as the reader of a pipe would take closing for the end.
    _file: File,
    is_placeholder: bool,
}

impl Destination {
    pub fn claim(path: PathBuf) -> Result<Self> {
        let is_placeholder = fs::symlink_metadata(&path).is_err();
        let file = File::options().append(true).create(true).open(&path);
        Ok(Self {
            _file: file.with_context(|| format!("cannot write {path:?}"))?,
            path,
            is_placeholder,
        })
    }

    /// Puts the first recording in the file and the others beside it, and gives their names.
    pub fn save(&mut self, recordings: &[Written]) -> Result<Vec<PathBuf>> {
        let mut names = Vec::new();
        for recording in recordings {
            let mut path = self.path.clone();
            if !names.is_empty() {
                let mut name = path.file_stem().unwrap_or_default().to_owned();
                name.extend([".".as_ref(), recording.path.file_name().unwrap_or_default()]);
                path.set_file_name(name);
            }
            // Not a rename: the file may be a link, a pipe or a device.
            let copy = || io::copy(&mut File::open(&recording.path)?, &mut File::create(&path)?);
            copy().with_context(|| format!("cannot write {path:?}"))?;
            self.is_placeholder = false;
            names.push(path);
        }
        Ok(names)
    }
}

impl Drop for Destination {
    fn drop(&mut self) {
        if self.is_placeholder {
            _ = fs::remove_file(&self.path);
        }
    }
}
