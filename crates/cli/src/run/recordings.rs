//! What the layer writes while the program runs.

use std::cell::RefCell;
use std::cmp::Reverse;
use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use ash_profiler::FrameEnd;
use ash_profiler_core::recording::{Follower, SharedFollower};
use tempfile::TempDir;

/// More than the layer writes at once. It takes back a write that fails, so that much may be free.
const SPARE_BYTES: usize = 256 << 10;
/// How the layer's warning starts when it gives up a recording.
const CANNOT_WRITE: &str = "cannot write";

/// A private folder, in which each process and device that does work has its own recording.
pub struct Folder {
    files: TempDir,
    known: RefCell<HashMap<PathBuf, Written>>,
}

/// A recording, and how far it has come.
#[derive(Clone, Default)]
pub struct Written {
    pub path: PathBuf,
    pub frames: u64,
    /// What ends them, once that is likely to stand.
    pub settled_end: Option<FrameEnd>,
    pub gpu_time: u64,
    /// It has all the frames that were asked for.
    pub has_enough: bool,
    pub is_paused: bool,
    /// Its writer has finished it.
    pub is_whole: bool,
    /// A recording that is whole needs none.
    pub follower: Option<SharedFollower>,
}

impl Folder {
    /// Among the system's temporary files.
    pub fn new() -> Result<Self> {
        let parent = std::env::temp_dir();
        Self::new_in(&parent, "ash-profiler-").with_context(|| {
            format!("cannot write in {parent:?}; set TMPDIR to a folder on a disk with room")
        })
    }

    pub fn new_in(parent: &Path, prefix: &str) -> io::Result<Self> {
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        let folder = Self {
            files: builder.prefix(prefix).tempdir_in(parent)?,
            known: RefCell::default(),
        };
        // With room set aside, the layer can still tell us that the disk is full.
        let _warnings = File::create(folder.path().join("warnings"))?;
        #[cfg(target_os = "linux")]
        {
            let flags = rustix::fs::FallocateFlags::KEEP_SIZE;
            _ = rustix::fs::fallocate(_warnings, flags, 0, 4096);
        }
        folder.try_writing(1)?;
        Ok(folder)
    }

    pub fn path(&self) -> &Path {
        self.files.path()
    }

    /// Whether it stays when this drops.
    pub fn keep(&mut self, keep: bool) {
        self.files.disable_cleanup(keep);
    }

    pub fn layer_has_loaded(&self) -> bool {
        self.path().join("loaded").exists()
    }

    /// Each once, without those that [`write_failure`](Self::write_failure) gives.
    pub fn warnings(&self) -> Vec<String> {
        let lines = self.warning_lines().into_iter();
        lines.filter(|it| !it.starts_with(CANNOT_WRITE)).collect()
    }

    fn warning_lines(&self) -> indexmap::IndexSet<String> {
        let text = fs::read(self.path().join("warnings")).unwrap_or_default();
        let text = String::from_utf8_lossy(&text);
        text.lines().map(String::from).collect()
    }

    /// Why a recording could not be written, and the cure. `elsewhere` is how to choose another
    /// disk. The layer may have had no way to say it, so if one is cut or missing we try ourselves.
    pub fn write_failure(&self, is_whole: bool, elsewhere: &str) -> Option<String> {
        let lines = self.warning_lines();
        let said = lines.iter().find(|it| it.starts_with(CANNOT_WRITE));
        let error = match said {
            Some(line) => match os_error_in(line) {
                Some(error) => error,
                None => return Some(line.clone()),
            },
            None if is_whole => return None,
            None if self.recordings().is_empty() && !self.layer_has_loaded() => {
                self.try_writing(1).err()?
            }
            None => (self.try_writing(SPARE_BYTES).err())
                .filter(|error| error.kind() != io::ErrorKind::FileTooLarge)?,
        };
        Some(explain(&error, elsewhere))
    }

    fn try_writing(&self, bytes: usize) -> io::Result<()> {
        // Noise, as some file systems compress.
        let noise = Vec::from_iter(std::iter::repeat_with(|| fastrand::u8(..)).take(bytes));
        tempfile::tempfile_in(self.path())?.write_all(&noise)
    }

    /// The one with the most GPU time first.
    pub fn recordings(&self) -> Vec<Written> {
        let mut known = self.known.borrow_mut();
        let read = |path: PathBuf| {
            let written = known.entry(path.clone()).or_default();
            written.path = path;
            // Whoever reads it in the end says what is wrong with it.
            _ = written.catch_up();
            written.clone()
        };
        let mut all = Vec::from_iter(recordings_in(self.path()).map(read));
        all.sort_by_key(|it| (Reverse((it.gpu_time, it.frames)), it.path.clone()));
        all
    }
}

impl Written {
    fn catch_up(&mut self) -> io::Result<()> {
        if self.follower.is_none() && !self.is_whole {
            self.follower = Follower::open(&self.path)?.map(Follower::shared);
        }
        if let Some(follower) = &self.follower {
            let mut follower = follower.borrow_mut();
            let survey = follower.catch_up()?;
            (self.frames, self.gpu_time) = (survey.frames(), survey.gpu_time());
            self.has_enough = survey.has_ended_program();
            self.is_paused = survey.is_paused();
            self.settled_end = survey.settled_end();
            self.is_whole = follower.is_whole();
        }
        self.follower.take_if(|_| self.is_whole);
        Ok(())
    }
}

/// The files that are named as the layer names them.
pub fn recordings_in(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let paths = entries.map(|entry| entry.path());
    paths.filter(|path| writer_of(path).is_some())
}

/// The program and the process in `PROGRAM-PID-N.ashprof`.
pub fn writer_of(path: &Path) -> Option<(&str, u32)> {
    let name = path.file_name()?.to_str()?.strip_suffix(".ashprof")?;
    let (program, process) = name.rsplit_once('-')?.0.rsplit_once('-')?;
    Some((program, process.parse().ok()?))
}

/// The cause of a failed write, and its cure.
pub fn explain(error: &io::Error, elsewhere: &str) -> String {
    use io::ErrorKind::{FileTooLarge, NotFound, QuotaExceeded, StorageFull};
    match error.kind() {
        StorageFull => format!("the disk is full. Make room on it, or {elsewhere}."),
        QuotaExceeded => format!("your disk quota is used up. Make room, or {elsewhere}."),
        FileTooLarge => format!(
            "it reached the limit on the size of a file. Raise that (`ulimit -f`), record less \
             with --frames, or {elsewhere}."
        ),
        NotFound => format!("its folder is gone. Keep that from being removed, or {elsewhere}."),
        _ => format!("{error}. Put that right, or {elsewhere}."),
    }
}

/// The error that a message quotes.
fn os_error_in(message: &str) -> Option<io::Error> {
    let (number, _) = message.rsplit_once("(os error ")?.1.split_once(')')?;
    number.parse().ok().map(io::Error::from_raw_os_error)
}
