//! A buffered file that is a whole trace after every write, in case the process is killed.

use std::fs::File;
use std::io::{self, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

const BUFFER_BYTES: usize = 64 * 1024;

pub(super) struct TraceFile {
    /// Encoded events that are not yet written.
    pub(super) buffer: Vec<u8>,
    file: File,
    path: PathBuf,
    /// What the format needs after the last event. Each write starts over it and puts it back.
    trailer: &'static [u8],
    /// The length of the file without its trailer.
    written: u64,
}

impl TraceFile {
    pub(super) fn create(path: &Path, trailer: &'static [u8]) -> io::Result<Self> {
        let cure = "choose a path in a folder that exists and is writable";
        Ok(Self {
            buffer: Vec::new(),
            file: File::create(path).map_err(|error| explained(error, "create", path, cure))?,
            path: path.to_owned(),
            trailer,
            written: 0,
        })
    }

    /// Call it between events only.
    pub(super) fn flush_if_full(&mut self) -> io::Result<()> {
        if self.buffer.len() < BUFFER_BYTES {
            return Ok(());
        }
        self.flush()
    }

    pub(super) fn flush(&mut self) -> io::Result<()> {
        if self.buffer.is_empty() {
            return Ok(());
        }
        self.append().map_err(|error| {
            // The first error is the one to report, whether or not this works.
            _ = self.drop_partial_write();
            let cure = "choose a regular file on a disk with room";
            explained(error, "write", &self.path, cure)
        })
    }

    fn append(&mut self) -> io::Result<()> {
        let length = self.buffer.len();
        self.buffer.extend_from_slice(self.trailer);
        let result = self.file.seek(SeekFrom::Start(self.written));
        let result = result.and_then(|_| self.file.write_all(&self.buffer));
        // Later events build on these, so they stay if they couldn't be written.
        self.buffer.truncate(length);
        result?;
        self.buffer.clear();
        self.written += length as u64;
        Ok(())
    }

    fn drop_partial_write(&mut self) -> io::Result<()> {
        self.file.set_len(self.written)?;
        if self.written > 0 {
            self.file.seek(SeekFrom::Start(self.written))?;
            self.file.write_all(self.trailer)?;
        }
        Ok(())
    }
}

fn explained(error: io::Error, verb: &str, path: &Path, cure: &str) -> io::Error {
    let message = format!("cannot {verb} the trace {path:?}: {error}; {cure}");
    io::Error::new(error.kind(), message)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn half_a_write_is_taken_back_and_the_trailer_restored() {
        let path = tempfile::NamedTempFile::new().unwrap().into_temp_path();
        let mut trace = TraceFile::create(&path, b"]").unwrap();
        for event in ["[1", ",2"] {
            trace.buffer.extend(event.bytes());
            trace.flush().unwrap();
        }
        assert_eq!(std::fs::read(&path).unwrap(), b"[1,2]");

        std::fs::write(&path, "[1,2,\"cut sh").unwrap();
        trace.drop_partial_write().unwrap();
        assert_eq!(std::fs::read(&path).unwrap(), b"[1,2]");
    }
}
