//! The layer's recordings: from its activities to bytes, and from those to records.

use std::io::{self, Read};

use prost::Message;

use super::schema::{self, Entry};
use super::sink::{new_run, simple_entry};
use super::stream::{EntryEncoder, EntryReader, Fault, Format};
use crate::activity::entries::{Activities, Activity};
use crate::activity::{Decoder, Tag};
use crate::framing::{FrameMaker, Survey};
use crate::model::{FrameEnd, Record};

/// Activities are gathered into entries of about this size.
const ENTRY_BYTES: usize = 32 << 10;

/// Gives the bytes of a recording, for the layer to append to its file.
pub struct LayerEncoder(EntryEncoder);

impl LayerEncoder {
    /// Starts with what is known of the running program.
    pub fn new(tags: &[Tag]) -> io::Result<Self> {
        let mut encoder = EntryEncoder::new(Format::Activities);
        let tag = |Tag { key, value }| schema::Tag { key, value };
        let tags = tags.iter().cloned().map(tag).collect();
        encoder.push(Entry::Run(schema::Run { tags, ..new_run() }))?;
        Ok(Self(encoder))
    }

    /// Adds activities in their order.
    pub fn add_activities(&mut self, activities: Vec<Activity>) -> io::Result<()> {
        let (mut list, mut bytes) = (Vec::new(), 0);
        let mut activities = activities.into_iter().peekable();
        while let Some(activity) = activities.next() {
            bytes += activity.encoded_len();
            list.push(activity);
            if bytes > ENTRY_BYTES || activities.peek().is_none() {
                let list = std::mem::take(&mut list);
                self.0.push(Entry::Activities(Activities { list }))?;
                bytes = 0;
            }
        }
        Ok(())
    }

    /// Adds the device's set-up, a compile or the losses.
    pub fn add_record(&mut self, record: &Record) -> io::Result<()> {
        simple_entry(record).map_or(Ok(()), |entry| self.0.push(entry))
    }

    /// Takes the bytes of all that was added. After the last of them, the recording is whole.
    pub fn take_bytes(&mut self, are_last: bool) -> io::Result<Vec<u8>> {
        if are_last {
            self.0.finish()?
        } else {
            self.0.flush()?
        }
        Ok(std::mem::take(self.0.bytes()))
    }
}

/// Takes in all the entries that there are, and gives their number.
pub(super) fn survey_entries(
    entries: &mut EntryReader<impl Read>,
    decoder: &mut Decoder,
    survey: &mut Survey,
) -> io::Result<u64> {
    let mut count = 0;
    let mut read = || {
        while let Some(entry) = entries.next()? {
            count += 1;
            let Entry::Activities(activities) = entry else {
                continue;
            };
            for activity in activities.list {
                if let Some((time, event)) = decoder.decode(activity).map_err(Fault::Damaged)? {
                    survey.take_in(time, &event);
                }
            }
        }
        Ok(())
    };
    read()
        .map_err(|fault| entries.explain(fault))
        .map(|()| count)
}

/// The second reading of a recording. It stops where the first did, though the file may have grown.
pub(super) struct SecondReading {
    pub decoder: Decoder,
    pub maker: FrameMaker,
    pub entries_left: u64,
}

/// What the first reading found.
pub(super) struct FirstReading {
    survey: Survey,
    decoder: Decoder,
    entries: u64,
    pub is_cut: bool,
}

impl FirstReading {
    pub(super) fn of(entries: &mut EntryReader) -> io::Result<Self> {
        let (mut survey, mut decoder) = (Survey::default(), Decoder::default());
        let count = survey_entries(entries, &mut decoder, &mut survey)?;
        survey.finish();
        decoder.forget();
        let is_cut = entries.is_cut == Some(true);
        Ok(Self {
            survey,
            decoder,
            entries: count,
            is_cut,
        })
    }

    pub(super) fn second(&self, frame_end: Option<FrameEnd>, by_shape: bool) -> SecondReading {
        SecondReading {
            decoder: self.survey.decoder(&self.decoder),
            maker: FrameMaker::new(&self.survey, frame_end, by_shape),
            entries_left: self.entries,
        }
    }
}

impl SecondReading {
    pub(super) fn add(&mut self, activities: Activities) -> Result<(), Fault> {
        for activity in activities.list {
            if let Some((time, event)) = self.decoder.decode(activity).map_err(Fault::Damaged)? {
                self.maker.add_event(time, event);
            }
        }
        Ok(())
    }
}
