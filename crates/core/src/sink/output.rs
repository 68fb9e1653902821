//! The file or pipe that a sink writes. Every error names the path and a cure.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, ErrorKind, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use crate::lock::Lock;

/// Two sinks on one file would mix their bytes.
static IN_USE: LazyLock<Lock<BTreeSet<PathBuf>>> = LazyLock::new(Lock::default);

pub(crate) struct Output {
    file: File,
    path: PathBuf,
    /// Its entry in [`IN_USE`].
    claim: Option<PathBuf>,
    is_regular: bool,
    length: u64,
    header_error: Option<io::Error>,
}

impl Output {
    /// Empties the file and writes `header`, so that it opens from now on.
    pub(crate) fn create(path: &Path, header: &[u8]) -> io::Result<Self> {
        let mut output = Self::claim(path).map_err(|error| {
            let cure = match error.kind() {
                ErrorKind::ResourceBusy => "let that finish, or choose another path",
                _ => "choose a path in a folder that exists and is writable",
            };
            let message = format!("cannot create {path:?}: {error}; {cure}");
            io::Error::new(error.kind(), message)
        })?;
        // A full disk stops only the sink, now as later.
        output.header_error = output.append(header).err();
        Ok(output)
    }

    fn claim(path: &Path) -> io::Result<Self> {
        let mut options = File::options();
        let mut file = options
            .write(true)
            .create(true)
            .truncate(false)
            .open(path)?;
        let is_regular = file.metadata()?.is_file();
        // A device such as /dev/null can be shared. Unlike a pipe, it has a position.
        let is_device = !is_regular && file.stream_position().is_ok();
        let claim = (!is_device).then(|| path.canonicalize().unwrap_or_else(|_| path.to_owned()));
        if let Some(claim) = &claim
            && !IN_USE.lock().insert(claim.clone())
        {
            let cause = "another sink is still writing it";
            return Err(io::Error::new(ErrorKind::ResourceBusy, cause));
        }
        let output = Self {
            file,
            path: path.to_owned(),
            claim,
            is_regular,
            length: 0,
            header_error: None,
        };
        if is_regular {
            output.file.set_len(0)?;
        }
        Ok(output)
    }

    pub(crate) fn append(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.write_at(self.length, bytes)
    }

    /// If it fails, the file is no longer than before. Only a regular file can go back.
    pub(crate) fn write_at(&mut self, position: u64, bytes: &[u8]) -> io::Result<()> {
        if let Some(error) = self.header_error.take() {
            return Err(error);
        }
        if self.is_regular {
            let length = self
                .file
                .metadata()
                .map_err(|error| self.explain(error))?
                .len();
            if length != self.length {
                return Err(self.explain(io::Error::other("another program has changed it")));
            }
            let moved = self.file.seek(SeekFrom::Start(position));
            moved.map_err(|error| self.explain(error))?;
        }
        if let Err(error) = self.file.write_all(bytes) {
            // The first error is the one to report, whether or not this works.
            _ = self.file.set_len(self.length);
            return Err(self.explain(error));
        }
        self.length = self.length.max(position + bytes.len() as u64);
        Ok(())
    }

    #[cfg(feature = "chrome")]
    pub(crate) fn is_regular(&self) -> bool {
        self.is_regular
    }

    #[cfg(feature = "chrome")]
    pub(crate) fn shorten(&mut self, length: u64) -> io::Result<()> {
        self.length = length;
        self.file
            .set_len(length)
            .map_err(|error| self.explain(error))
    }

    fn explain(&self, error: io::Error) -> io::Error {
        let cure = match error.kind() {
            ErrorKind::BrokenPipe => "keep reading the pipe until the sink has finished",
            _ => "choose a file of its own on a disk with room",
        };
        let message = format!("cannot write {:?}: {error}; {cure}", self.path);
        io::Error::new(error.kind(), message)
    }
}

impl Drop for Output {
    fn drop(&mut self) {
        if let Some(claim) = &self.claim {
            IN_USE.lock().remove(claim);
        }
    }
}

/// The file name of the running program.
pub(crate) fn program_name() -> String {
    let mut program = PathBuf::from(std::env::args_os().next().unwrap_or_default());
    // A program that sets its title may have put its arguments there.
    if program.to_string_lossy().contains([' ', '=']) {
        program = std::env::current_exe().unwrap_or_default();
    }
    let name = program.file_name().unwrap_or_default();
    name.to_string_lossy().into_owned()
}
