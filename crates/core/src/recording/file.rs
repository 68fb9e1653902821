//! Writing entries to the file of a sink.

use std::io;
use std::path::Path;

use super::schema::Entry;
use super::stream::{EntryEncoder, Format};
use crate::sink::Output;

pub(super) struct EntryWriter {
    encoder: EntryEncoder,
    output: Output,
}

impl EntryWriter {
    pub(super) fn create(path: &Path, first: Entry) -> io::Result<Self> {
        let mut encoder = EntryEncoder::new(Format::Frames);
        encoder.push(first)?;
        encoder.flush()?;
        let output = Output::create(path, &std::mem::take(encoder.bytes()))?;
        Ok(Self { encoder, output })
    }

    pub(super) fn push(&mut self, entry: Entry) -> io::Result<()> {
        self.write_after(|encoder| encoder.push(entry))
    }

    pub(super) fn flush(&mut self) -> io::Result<()> {
        self.write_after(EntryEncoder::flush)
    }

    pub(super) fn finish(&mut self) -> io::Result<()> {
        self.write_after(EntryEncoder::finish)
    }

    fn write_after(
        &mut self,
        step: impl FnOnce(&mut EntryEncoder) -> io::Result<()>,
    ) -> io::Result<()> {
        step(&mut self.encoder)?;
        let ready = self.encoder.bytes();
        if !ready.is_empty() {
            self.output.append(ready)?;
            ready.clear();
        }
        Ok(())
    }
}
