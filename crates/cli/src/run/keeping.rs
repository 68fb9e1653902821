//! Where a run's recordings grow, and where they stay.
//!
//! ```text
//! game.ashprof                           the busiest recording of the last good run
//! ashprof-extra/game/                    that run's other processes and devices
//! ashprof-extra/game.DATE.XXXXXX/        a run that is going on, or that did not get the name
//! ```
//!
//! The layer opens its files by path, so they get their names by hard links and never move.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Context, Result, anyhow};
use same_file::Handle;

use super::recordings::{Folder, Written, explain, recordings_in};
use crate::destination::{Destination, folder_of, is_closed, replace};

/// No pattern for a user's own recordings, such as `main-*` or `*.ashprof`, fits it.
pub const EXTRA_FOLDER: &str = "ashprof-extra";
pub const ELSEWHERE: &str = "name a file on another disk with -o";
/// In bytes, so that a folder's name stays within what file systems allow.
const MAX_STEM: usize = 200;

pub struct Keeper {
    destination: Destination,
    /// What had the name when the run began.
    earlier: Option<Stamp>,
    /// The growing recording to which we have given the name.
    linked: Option<Handle>,
    /// Where the other recordings go. `None` if nothing can be created beside the destination.
    others: Option<PathBuf>,
    pub folder: Folder,
    /// After `folder`, so that it drops when that is gone.
    _extra: Option<RemovedIfEmpty>,
}

/// A file's length and time, which tell whether someone has written it.
type Stamp = (u64, Option<SystemTime>);

/// Where a run's recordings are in the end.
pub struct Kept {
    pub busiest: PathBuf,
    /// The folder with the rest.
    pub others: PathBuf,
    /// Why the busiest is not under the name that was asked for.
    pub obstacle: Option<Obstacle>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Obstacle {
    /// The run did not end well, and there is an earlier file.
    EarlierFile,
    /// Someone else wrote the file during the run.
    OtherWriter,
}

impl Keeper {
    /// It comes before the run, so that a mistake costs no run.
    pub fn new(name: &Path) -> Result<Self> {
        let destination = Destination::open(name)?;
        let (beside, stem) = match destination.file() {
            Some(file) => (folder_of(file), stem(file)),
            None => (Path::new(""), "stream".into()),
        };
        let extra = beside.join(EXTRA_FOLDER);
        let prefix = format!("{stem}.{}.", date());
        let is_there = destination.file().is_none_or(Path::exists);
        let (folder, extra) = match create_in(&extra, &prefix) {
            Ok(folder) => (folder, Some(extra)),
            Err(_) if is_there && is_closed(beside) => (Folder::new()?, None),
            Err(error) => {
                _ = fs::remove_dir(&extra);
                let why = explain(&error, ELSEWHERE);
                return Err(anyhow!("cannot write {name:?}, by way of {extra:?}: {why}"));
            }
        };
        Ok(Self {
            earlier: destination.file().and_then(stamp),
            linked: None,
            others: extra.as_ref().map(|extra| extra.join(stem)),
            destination,
            folder,
            _extra: extra.map(RemovedIfEmpty),
        })
    }

    pub fn name(&self) -> &Path {
        &self.destination.name
    }

    /// Gives the name to a recording that is still growing, if that costs no file. Then it is
    /// there even if we are killed.
    pub fn show(&mut self, busiest: &Written) {
        let Some(file) = self.destination.file() else {
            return;
        };
        let Ok(recording) = Handle::from_path(&busiest.path) else {
            return;
        };
        if self.linked.as_ref() == Some(&recording) || !has_contents(&busiest.path) {
            return;
        }
        if self.has_name() {
            _ = fs::remove_file(file);
        }
        // It fails if the name is taken.
        self.linked = fs::hard_link(&busiest.path, file).ok().map(|()| recording);
    }

    fn has_name(&self) -> bool {
        let named = self.destination.file().map(Handle::from_path);
        self.linked.is_some() && named.and_then(Result::ok) == self.linked
    }

    /// `recordings` starts with the busiest. Only a good run replaces an earlier file. Whatever
    /// goes wrong, the recordings are still in the folder.
    pub fn save(&mut self, recordings: &[Written], is_good: bool, in_use: bool) -> Result<Kept> {
        self.folder.keep(true);
        let (busiest, others) = (&recordings[0], &recordings[1..]);
        let mut kept = Kept {
            busiest: self.shorten(&busiest.path),
            others: self.shorten(self.folder.path()),
            obstacle: None,
        };
        let _lock = self.lock();
        self.show(busiest);
        kept.obstacle = self.obstacle(is_good);
        if kept.obstacle.is_some() {
            return Ok(kept);
        }
        let stays = format!("the recording stays in {:?}", kept.busiest);
        self.destination.put(&busiest.path).context(stays)?;
        kept.busiest = self.destination.name.clone();
        let has_replaced = self.earlier.is_some_and(|(length, _)| length > 0);
        match &self.others {
            Some(folder) if replace_others(folder, others, has_replaced).is_ok() => {
                kept.others = folder.clone();
            }
            _ if others.is_empty() => {}
            _ => return Ok(kept),
        }
        self.folder.keep(in_use);
        Ok(kept)
    }

    /// Keeps two runs that end at once from both finding the file unchanged.
    fn lock(&self) -> Option<File> {
        // On Windows a lock would keep us from the file too.
        let file = File::open(self.destination.file().filter(|_| cfg!(unix))?).ok()?;
        // The program may have left a lock of its own, so the wait has an end.
        for _ in 0..500 {
            match fs4::FileExt::try_lock(&file) {
                Err(fs4::TryLockError::WouldBlock) => {
                    std::thread::sleep(std::time::Duration::from_millis(20));
                }
                _ => break,
            }
        }
        Some(file)
    }

    fn obstacle(&self, is_good: bool) -> Option<Obstacle> {
        let now = self.destination.file().and_then(stamp)?;
        match now {
            // An empty file, as `mktemp` makes, is no loss.
            (0, _) => None,
            _ if self.has_name() => None,
            _ if Some(now) != self.earlier => Some(Obstacle::OtherWriter),
            _ => (!is_good).then_some(Obstacle::EarlierFile),
        }
    }

    /// A path in the folder, from where the user's own name starts.
    fn shorten(&self, path: &Path) -> PathBuf {
        let here = std::env::current_dir().unwrap_or_default();
        match path.strip_prefix(here) {
            Ok(short) if self.destination.name.is_relative() => short.to_owned(),
            _ => path.to_owned(),
        }
    }
}

/// The layer may have had no room for even a header.
pub fn has_contents(path: &Path) -> bool {
    stamp(path).is_some_and(|(length, _)| length > 0)
}

fn stamp(path: &Path) -> Option<Stamp> {
    let metadata = fs::metadata(path).ok()?;
    Some((metadata.len(), metadata.modified().ok()))
}

fn date() -> String {
    let date = humantime::format_rfc3339_seconds(SystemTime::now());
    date.to_string().replace(':', "")
}

pub fn stem(file: &Path) -> String {
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    let stem = name.strip_suffix(".ashprof");
    let stem = stem.filter(|it| !it.trim_matches('.').is_empty());
    let fitting = stem.unwrap_or(&name).char_indices();
    String::from_iter(fitting.map_while(|(at, it)| (at < MAX_STEM).then_some(it)))
}

fn create_in(extra: &Path, prefix: &str) -> io::Result<Folder> {
    let mut tries = 0;
    loop {
        tries += 1;
        match fs::create_dir(extra) {
            Err(error) if error.kind() != ErrorKind::AlreadyExists => return Err(error),
            _ => {}
        }
        match Folder::new_in(&std::path::absolute(extra)?, prefix) {
            // Another run has just found it empty.
            Err(error) if error.kind() == ErrorKind::NotFound && tries < 10 => {}
            created => return created,
        }
    }
}

/// Those that were there go with the recording that this run `has_replaced`. If there was none, the
/// user may have moved it to keep it, so they only step aside.
fn replace_others(folder: &Path, others: &[Written], has_replaced: bool) -> io::Result<()> {
    let _folder = RemovedIfEmpty(folder.to_owned());
    if !has_replaced && recordings_in(folder).next().is_some() {
        let mut aside = folder.as_os_str().to_owned();
        aside.push(format!(
            ".before.{}.{:06x}",
            date(),
            fastrand::u32(..1 << 24)
        ));
        fs::rename(folder, aside)?;
    }
    let mut stale = Vec::from_iter(recordings_in(folder));
    for other in others {
        fs::create_dir_all(folder)?;
        let path = folder.join(other.path.file_name().unwrap_or_default());
        replace(&path, &other.path)?;
        stale.retain(|it| *it != path);
    }
    stale.iter().try_for_each(fs::remove_file)
}

struct RemovedIfEmpty(PathBuf);

impl Drop for RemovedIfEmpty {
    fn drop(&mut self) {
        _ = fs::remove_dir(&self.0);
    }
}
