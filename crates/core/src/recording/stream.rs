//! The file around the entries: a header, and one LZ4 frame of checked blocks.

use std::fs::File;
use std::io::{self, BufRead, BufReader, ErrorKind, Read, Seek, Take, Write};
use std::path::{Path, PathBuf};

use lz4_flex::frame::{BlockMode, BlockSize, FrameDecoder, FrameEncoder, FrameInfo};
use prost::Message;

use super::schema::{Entry, Envelope};

/// Every recording starts with these bytes.
pub const RECORDING_MAGIC: &[u8] = b"\x89ASHPROF";
pub(super) const HEADER_BYTES: usize = RECORDING_MAGIC.len() + 4;
const LENGTH_BYTES: usize = 4;
const END_MARK_BYTES: u64 = 4;

/// A new number is needed only if older readers would get a file wrong by skipping what they don't know.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Format {
    /// Frames, as the library writes them.
    Frames = 1,
    /// What a program did, as the layer writes it.
    Activities = 2,
}

impl Format {
    fn max_entry_bytes(self) -> usize {
        match self {
            Self::Frames => 1 << 20,
            Self::Activities => 64 << 20,
        }
    }
}

/// Turns entries into the bytes of a file.
pub(super) struct EntryEncoder {
    format: Format,
    blocks: FrameEncoder<Vec<u8>>,
    encoded: Vec<u8>,
}

impl EntryEncoder {
    pub(super) fn new(format: Format) -> Self {
        let header = [RECORDING_MAGIC, &(format as u32).to_le_bytes()].concat();
        let frame = FrameInfo::new()
            .block_size(BlockSize::Max64KB)
            .block_checksums(true);
        let frame = frame.block_mode(match format {
            Format::Frames => BlockMode::Independent,
            // The layer writes often, so its blocks are small.
            Format::Activities => BlockMode::Linked,
        });
        Self {
            format,
            blocks: FrameEncoder::with_frame_info(frame, header),
            encoded: Vec::new(),
        }
    }

    pub(super) fn push(&mut self, entry: Entry) -> io::Result<()> {
        self.encoded.clear();
        self.encoded.extend([0; LENGTH_BYTES]);
        entry.encode(&mut self.encoded);
        let length = self.encoded.len() - LENGTH_BYTES;
        if length > self.format.max_entry_bytes() {
            let message = match self.format {
                Format::Frames => {
                    "a recording has 1 MiB for its tags, and for a thread's name; shorten them"
                }
                Format::Activities => "a recording has 64 MiB for one command buffer",
            };
            return Err(io::Error::new(ErrorKind::InvalidInput, message));
        }
        self.encoded[..LENGTH_BYTES].copy_from_slice(&(length as u32).to_le_bytes());
        self.blocks.write_all(&self.encoded)
    }

    /// Makes all the entries so far a part of [`Self::bytes`].
    pub(super) fn flush(&mut self) -> io::Result<()> {
        self.blocks.flush()
    }

    pub(super) fn finish(&mut self) -> io::Result<()> {
        self.push(Entry::End(()))?;
        Ok(self.blocks.try_finish()?)
    }

    /// What is ready to be appended to the file. The caller clears it.
    pub(super) fn bytes(&mut self) -> &mut Vec<u8> {
        self.blocks.get_mut()
    }
}

/// Why a file can't be read.
pub(super) enum Fault {
    Io(io::Error),
    Damaged(&'static str),
    Limit(&'static str),
}

/// Opens a file that can be read twice. What comes through a pipe is kept in a temporary file.
pub(super) fn open_for_rereading(mut file: File, header: &[u8], path: &Path) -> io::Result<File> {
    if file.metadata()?.is_file() {
        return Ok(file);
    }
    let mut keep = || {
        let mut copy = tempfile::tempfile()?;
        io::copy(&mut header.chain(&mut file), &mut copy).map(|_| copy)
    };
    keep().map_err(|error| {
        let cure = "save it to a file first, or set TMPDIR to a folder with room";
        io::Error::new(
            error.kind(),
            format!("cannot keep a copy of {path:?}: {error}; {cure}"),
        )
    })
}

/// Reads and checks the header, and gives it with its format. One that is cut short passes.
pub(super) fn read_header(file: &mut File, path: &Path) -> io::Result<(Vec<u8>, Format)> {
    let mut header = Vec::new();
    let read = file.take(HEADER_BYTES as u64).read_to_end(&mut header);
    read.map_err(|error| cannot_read(path, &error))?;
    let explain = |(kind, what)| io::Error::new(kind, format!("{path:?} {what}"));
    let format = check_header(&header).map_err(explain)?;
    Ok((header, format))
}

pub(super) struct EntryReader<R: Read = File> {
    /// The limit is there only to count the bytes.
    blocks: FrameDecoder<Take<BufReader<R>>>,
    path: PathBuf,
    pub(super) format: Format,
    /// The next entry and its length, as far as they have been read.
    encoded: Vec<u8>,
    has_last_entry: bool,
    /// Set at the end. Clearing it goes on from a cut, in a file that has grown since.
    pub(super) is_cut: Option<bool>,
}

impl EntryReader {
    /// Another reader of the same regular file, from its first entry. This one is then void.
    pub(super) fn again(&self) -> io::Result<Self> {
        let mut file = self.blocks.get_ref().get_ref().get_ref().try_clone()?;
        file.seek(io::SeekFrom::Start(HEADER_BYTES as u64))?;
        Ok(Self::new(file, self.format, &self.path))
    }

    /// A pipe has no length.
    pub(super) fn file_bytes(&self) -> Option<u64> {
        let metadata = self.blocks.get_ref().get_ref().get_ref().metadata().ok()?;
        metadata.is_file().then_some(metadata.len())
    }
}

impl<R: Read> EntryReader<R> {
    /// `source` stands just after the header.
    pub(super) fn new(source: R, format: Format, path: &Path) -> Self {
        Self {
            blocks: FrameDecoder::new(BufReader::new(source).take(u64::MAX - HEADER_BYTES as u64)),
            path: path.to_owned(),
            format,
            encoded: Vec::new(),
            has_last_entry: false,
            is_cut: None,
        }
    }

    pub(super) fn bytes_read(&self) -> u64 {
        u64::MAX - self.blocks.get_ref().limit()
    }

    /// `None` at the end, whether or not that is where the writer finished.
    pub(super) fn next(&mut self) -> Result<Option<Entry>, Fault> {
        while self.is_cut.is_none() {
            if self.has_last_entry {
                self.is_cut = Some(!self.read_end_mark()?);
                break;
            }
            match self.read_entry() {
                Ok(None) => {}
                Ok(Some(Entry::End(()))) => self.has_last_entry = true,
                Err(Fault::Io(error)) if error.kind() == ErrorKind::UnexpectedEof => {
                    self.is_cut = Some(true);
                }
                outcome => return outcome,
            }
        }
        Ok(None)
    }

    fn read_entry(&mut self) -> Result<Option<Entry>, Fault> {
        self.fill(LENGTH_BYTES).map_err(Fault::Io)?;
        let length = u32::from_le_bytes(std::array::from_fn(|at| self.encoded[at])) as usize;
        if length > self.format.max_entry_bytes() {
            return Err(Fault::Limit(match self.format {
                Format::Frames => "an entry is over 1 MiB",
                Format::Activities => "an entry is over 64 MiB",
            }));
        }
        self.fill(LENGTH_BYTES + length).map_err(Fault::Io)?;
        let envelope = Envelope::decode(&self.encoded[LENGTH_BYTES..]);
        self.encoded.clear();
        Ok(envelope
            .map_err(|_| Fault::Damaged("an entry is not of its type"))?
            .entry)
    }

    fn fill(&mut self, length: usize) -> io::Result<()> {
        while self.encoded.len() < length {
            let ready = self.blocks.fill_buf()?;
            let count = ready.len().min(length - self.encoded.len());
            if count == 0 {
                return Err(ErrorKind::UnexpectedEof.into());
            }
            self.encoded.extend_from_slice(&ready[..count]);
            self.blocks.consume(count);
        }
        Ok(())
    }

    /// Whether it is there.
    fn read_end_mark(&mut self) -> Result<bool, Fault> {
        let before = self.bytes_read();
        let more_entries = !self.blocks.fill_buf().map_err(Fault::Io)?.is_empty();
        if more_entries
            || !self
                .blocks
                .get_mut()
                .fill_buf()
                .map_err(Fault::Io)?
                .is_empty()
        {
            return Err(Fault::Damaged("it goes on after its end"));
        }
        Ok(self.bytes_read() - before == END_MARK_BYTES)
    }

    pub(super) fn explain(&self, fault: Fault) -> io::Error {
        let (path, place) = (&self.path, self.bytes_read());
        let how = match fault {
            Fault::Io(error) if error.raw_os_error().is_some() => return cannot_read(path, &error),
            Fault::Io(error) => format!("is damaged: a chunk fails its check, with {error}"),
            Fault::Damaged(how) => format!("is damaged: {how}"),
            Fault::Limit(how) => format!("is past a limit of the format: {how}"),
        };
        let message = format!("{path:?} {how} (before byte {place}); copy or record it again");
        io::Error::new(ErrorKind::InvalidData, message)
    }
}

fn check_header(header: &[u8]) -> Result<Format, (ErrorKind, String)> {
    let (magic, format) = header.split_at(header.len().min(RECORDING_MAGIC.len()));
    let format = format.try_into().map_or(1, u32::from_le_bytes);
    if magic.is_empty() || !RECORDING_MAGIC.starts_with(magic) || format == 0 {
        let what = if magic.is_empty() {
            "is empty"
        } else {
            "is not a recording"
        };
        let cure = "give an .ashprof file, as `RecordingSink` and `ash-profiler run` write";
        return Err((ErrorKind::InvalidData, format!("{what}; {cure}")));
    }
    let known = [Format::Frames, Format::Activities]
        .into_iter()
        .find(|&it| it as u32 == format);
    known.ok_or_else(|| {
        let what = format!("is a recording in format {format}, and this release reads up to 2");
        (ErrorKind::Unsupported, what + "; update ash-profiler")
    })
}

pub(super) fn cannot_read(path: &Path, error: &io::Error) -> io::Error {
    io::Error::new(error.kind(), format!("cannot read {path:?}: {error}"))
}
