//! Following one of the layer's recordings while it grows.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use super::layer::survey_entries;
use super::stream::{EntryReader, Format, HEADER_BYTES, read_header};
use crate::activity::Decoder;
use crate::framing::Survey;

/// Keeps a survey of a recording up to date, at a cost that goes by what is new.
pub struct Follower {
    entries: EntryReader<WholeBlocks>,
    pub(super) decoder: Decoder,
    pub(super) survey: Survey,
}

/// For those who follow one file together, so that it is surveyed once.
pub type SharedFollower = Rc<RefCell<Follower>>;

impl Follower {
    /// It is `None` while the file has no header yet.
    pub fn open(path: &Path) -> io::Result<Option<Self>> {
        let mut file = File::open(path)?;
        if file.metadata()?.len() < HEADER_BYTES as u64 {
            return Ok(None);
        }
        let (_, format) = read_header(&mut file, path)?;
        Ok(Some(Self::new(WholeBlocks::entries(path, None, format))))
    }

    pub(super) fn new(entries: EntryReader<WholeBlocks>) -> Self {
        Self {
            entries,
            decoder: Decoder::default(),
            survey: Survey::default(),
        }
    }

    /// Lets several readers use it.
    pub fn shared(self) -> SharedFollower {
        Rc::new(self.into())
    }

    /// Reads what is new.
    pub fn catch_up(&mut self) -> io::Result<&Survey> {
        self.entries.is_cut.take_if(|is_cut| *is_cut);
        if self.entries.is_cut.is_none() {
            survey_entries(&mut self.entries, &mut self.decoder, &mut self.survey)?;
            if self.is_whole() {
                self.survey.finish();
            }
        }
        Ok(&self.survey)
    }

    /// Whether its writer has finished it.
    pub fn is_whole(&self) -> bool {
        self.entries.is_cut == Some(false)
    }
}

/// LZ4's decoder can go on after an end of file only if that came between two blocks.
pub(super) struct WholeBlocks {
    /// It is opened for each block, as a run can have more recordings than a process may open.
    path: PathBuf,
    /// Or it is held open, and can then lose its name.
    held: Option<Arc<File>>,
    position: u64,
    ready: VecDeque<u8>,
    has_descriptor: bool,
}

impl WholeBlocks {
    const DESCRIPTOR_BYTES: usize = 7;
    const MAX_BLOCK_BYTES: usize = 64 << 10;
    /// A block's size before it, and its checksum after it. A size of 0 ends the file.
    const WORD: usize = 4;

    pub(super) fn entries(
        path: &Path,
        held: Option<Arc<File>>,
        format: Format,
    ) -> EntryReader<Self> {
        let blocks = Self {
            path: path.to_owned(),
            held,
            position: HEADER_BYTES as u64,
            ready: VecDeque::new(),
            has_descriptor: false,
        };
        EntryReader::new(blocks, format, path)
    }

    fn read_block(&mut self) -> io::Result<()> {
        let open = || File::open(&self.path).map(Arc::new);
        let file = self.held.clone().map_or_else(open, Ok)?;
        let (mut file, mut block) = (&*file, Vec::new());
        file.seek(SeekFrom::Start(self.position))?;
        let mut length = if self.has_descriptor {
            Self::WORD
        } else {
            Self::DESCRIPTOR_BYTES
        };
        file.take(length as u64).read_to_end(&mut block)?;
        if let Some(size @ 1..) = block
            .first_chunk()
            .filter(|_| self.has_descriptor)
            .map(|&it| u32::from_le_bytes(it))
        {
            // The highest bit is a flag.
            let rest = (size as usize & 0x7fff_ffff).min(Self::MAX_BLOCK_BYTES) + Self::WORD;
            file.take(rest as u64).read_to_end(&mut block)?;
            length += rest;
        }
        if block.len() == length {
            self.position += length as u64;
            (self.ready, self.has_descriptor) = (block.into(), true);
        }
        Ok(())
    }
}

impl Read for WholeBlocks {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.ready.is_empty() {
            self.read_block()?;
        }
        self.ready.read(buffer)
    }
}
