//! A device's recording. It is open only while it is written to, as the program may close any descriptor.

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

pub struct RecordingFile(PathBuf);

impl RecordingFile {
    /// Creates `PROGRAM-PID-N.ashprof` with the first N that is free.
    pub fn create(folder: &Path) -> io::Result<Self> {
        let program = std::env::current_exe().unwrap_or_default();
        let program = program.file_stem().unwrap_or("program".as_ref()).display();
        let mut number = 1;
        loop {
            let path = folder.join(format!("{program}-{}-{number}.ashprof", std::process::id()));
            match File::create_new(&path) {
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists => number += 1,
                result => return result.map(|_| Self(path)),
            }
        }
    }

    pub fn append(&self, bytes: &[u8]) -> io::Result<()> {
        File::options().append(true).open(&self.0)?.write_all(bytes)
    }
}
