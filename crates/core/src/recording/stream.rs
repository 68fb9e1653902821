//! The file around the entries: a header, and one LZ4 frame of checked blocks.

use std::fs::File;
use std::io::{self, BufRead, BufReader, ErrorKind, Read, Take, Write};
use std::path::{Path, PathBuf};

use lz4_flex::frame::{BlockSize, FrameDecoder, FrameEncoder, FrameInfo};
use prost::Message;

use super::schema::{Entry, Envelope};
use crate::sink::Output;

/// Every recording starts with these bytes.
pub const RECORDING_MAGIC: &[u8] = b"\x89ASHPROF";
/// It rises only if older readers would get a file wrong by skipping what they don't know.
const FORMAT: u32 = 1;
const MAX_ENTRY_BYTES: usize = 1 << 20;
const END_MARK_BYTES: u64 = 4;

pub(super) struct EntryWriter {
    blocks: FrameEncoder<Vec<u8>>,
    output: Output,
    encoded: Vec<u8>,
}

impl EntryWriter {
    pub(super) fn create(path: &Path, first: Entry) -> io::Result<Self> {
        let header = [RECORDING_MAGIC, &FORMAT.to_le_bytes()].concat();
        let frame = FrameInfo::new().block_size(BlockSize::Max64KB);
        let mut blocks = FrameEncoder::with_frame_info(frame.block_checksums(true), header);
        let mut encoded = Vec::new();
        encode(first, &mut encoded)?;
        blocks.write_all(&encoded)?;
        blocks.flush()?;
        let output = Output::create(path, &std::mem::take(blocks.get_mut()))?;
        Ok(Self {
            blocks,
            output,
            encoded,
        })
    }

    pub(super) fn push(&mut self, entry: Entry) -> io::Result<()> {
        encode(entry, &mut self.encoded)?;
        self.blocks.write_all(&self.encoded)?;
        self.write_full_blocks()
    }

    pub(super) fn flush(&mut self) -> io::Result<()> {
        self.blocks.flush()?;
        self.write_full_blocks()
    }

    pub(super) fn finish(&mut self) -> io::Result<()> {
        self.push(Entry::End(()))?;
        self.blocks.try_finish()?;
        self.write_full_blocks()
    }

    fn write_full_blocks(&mut self) -> io::Result<()> {
        let full = self.blocks.get_mut();
        if !full.is_empty() {
            self.output.append(full)?;
            full.clear();
        }
        Ok(())
    }
}

fn encode(entry: Entry, out: &mut Vec<u8>) -> io::Result<()> {
    out.clear();
    out.extend([0; 4]);
    entry.encode(out);
    let length = out.len() - 4;
    if length > MAX_ENTRY_BYTES {
        let message = "a recording has 1 MiB for its tags, and for a thread's name; shorten them";
        return Err(io::Error::new(ErrorKind::InvalidInput, message));
    }
    out[..4].copy_from_slice(&(length as u32).to_le_bytes());
    Ok(())
}

/// Why a file can't be read.
pub(super) enum Fault {
    Io(io::Error),
    Damaged(&'static str),
    Limit(&'static str),
}

pub(super) struct EntryReader {
    /// The limit is there only to count the bytes.
    blocks: FrameDecoder<Take<BufReader<File>>>,
    path: PathBuf,
    pub(super) file_bytes: Option<u64>,
    encoded: Vec<u8>,
    /// Set at the end.
    pub(super) is_cut: Option<bool>,
}

impl EntryReader {
    pub(super) fn open(path: &Path) -> io::Result<Self> {
        let cannot_read = |error| cannot_read(path, &error);
        let file = File::open(path).map_err(cannot_read)?;
        let metadata = file.metadata().map_err(cannot_read)?;
        let mut file = BufReader::new(file).take(u64::MAX);
        let mut header = Vec::new();
        let mut start = file.by_ref().take(RECORDING_MAGIC.len() as u64 + 4);
        start.read_to_end(&mut header).map_err(cannot_read)?;
        check_header(&header)
            .map_err(|(kind, what)| io::Error::new(kind, format!("{path:?} {what}")))?;
        Ok(Self {
            blocks: FrameDecoder::new(file),
            path: path.to_owned(),
            file_bytes: metadata.is_file().then_some(metadata.len()),
            encoded: Vec::new(),
            is_cut: None,
        })
    }

    pub(super) fn bytes_read(&self) -> u64 {
        u64::MAX - self.blocks.get_ref().limit()
    }

    /// `None` at the end, whether or not that is where the writer finished.
    pub(super) fn next(&mut self) -> Result<Option<Entry>, Fault> {
        while self.is_cut.is_none() {
            match self.read_entry() {
                Ok(None) => {}
                Ok(Some(Entry::End(()))) => self.is_cut = Some(!self.read_end_mark()?),
                Err(Fault::Io(error)) if error.kind() == ErrorKind::UnexpectedEof => {
                    self.is_cut = Some(true);
                }
                outcome => return outcome,
            }
        }
        Ok(None)
    }

    fn read_entry(&mut self) -> Result<Option<Entry>, Fault> {
        let mut length = [0; 4];
        self.blocks.read_exact(&mut length).map_err(Fault::Io)?;
        let length = u32::from_le_bytes(length) as usize;
        if length > MAX_ENTRY_BYTES {
            return Err(Fault::Limit("an entry is over 1 MiB"));
        }
        self.encoded.resize(length, 0);
        self.blocks
            .read_exact(&mut self.encoded)
            .map_err(Fault::Io)?;
        Ok(Envelope::decode(&*self.encoded)
            .map_err(|_| Fault::Damaged("an entry is not of its type"))?
            .entry)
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

/// A header that is cut short passes.
fn check_header(header: &[u8]) -> Result<(), (ErrorKind, String)> {
    let (magic, format) = header.split_at(header.len().min(RECORDING_MAGIC.len()));
    let format = format.try_into().map_or(FORMAT, u32::from_le_bytes);
    if magic.is_empty() || !RECORDING_MAGIC.starts_with(magic) || format == 0 {
        let what = if magic.is_empty() {
            "is empty"
        } else {
            "is not a recording"
        };
        let cure = "give an .ashprof file, as `RecordingSink` and `ash-profiler run` write";
        return Err((ErrorKind::InvalidData, format!("{what}; {cure}")));
    }
    if format > FORMAT {
        let what = format!("is a recording in format {format}, and this release reads {FORMAT}");
        return Err((ErrorKind::Unsupported, what + "; update ash-profiler"));
    }
    Ok(())
}

fn cannot_read(path: &Path, error: &io::Error) -> io::Error {
    io::Error::new(error.kind(), format!("cannot read {path:?}: {error}"))
}
