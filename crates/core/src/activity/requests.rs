//! What a user asks of a running layer. Each request is a letter, appended to a file in its folder.

use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

const FILE_NAME: &str = ".ash-profiler-requests";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum Request {
    Pause = b'p',
    Resume = b'r',
    Toggle = b't',
    Baseline = b'b',
    /// Finish the recording, and end the program.
    End = b'e',
}

impl Request {
    const ALL: [Self; 5] = [
        Self::Pause,
        Self::Resume,
        Self::Toggle,
        Self::Baseline,
        Self::End,
    ];

    /// To every layer that records into this folder.
    pub fn send(self, folder: &Path) -> io::Result<()> {
        let path = folder.join(FILE_NAME);
        let mut file = File::options().append(true).create(true).open(path)?;
        file.write_all(&[self as u8])
    }
}

/// A layer's place among the requests.
pub struct Requests {
    path: PathBuf,
    position: u64,
}

impl Requests {
    /// In a folder that is not `of_one_run`, the requests so far were meant for others.
    pub fn new(folder: &Path, of_one_run: bool) -> Self {
        let path = folder.join(FILE_NAME);
        let position = if of_one_run { 0 } else { length(&path) };
        Self { path, position }
    }

    /// Those that are new. Without any, it opens no file.
    pub fn take(&mut self) -> Vec<Request> {
        let (length, mut letters) = (length(&self.path), Vec::new());
        // Someone has tidied the folder.
        if length < self.position {
            self.position = 0;
        }
        if length > self.position
            && let Ok(mut file) = File::open(&self.path)
            && file.seek(SeekFrom::Start(self.position)).is_ok()
        {
            _ = file.take(256).read_to_end(&mut letters);
        }
        self.position += letters.len() as u64;
        let known = |letter| Request::ALL.into_iter().find(|&it| it as u8 == letter);
        letters.into_iter().filter_map(known).collect()
    }
}

fn length(path: &Path) -> u64 {
    fs::metadata(path).map_or(0, |it| it.len())
}

#[test]
fn a_shared_folder_keeps_no_request_for_the_next_program() {
    let folder = tempfile::tempdir().unwrap();
    Request::Pause.send(folder.path()).unwrap();
    let [mut own, mut later] = [true, false].map(|it| Requests::new(folder.path(), it));
    Request::Baseline.send(folder.path()).unwrap();
    assert_eq!(own.take(), [Request::Pause, Request::Baseline]);
    assert_eq!(later.take(), [Request::Baseline]);
    assert_eq!(later.take(), []);
}
