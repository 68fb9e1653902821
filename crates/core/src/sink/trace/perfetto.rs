//! Perfetto's own format: a stream of protobuf packets.

use std::collections::HashMap;
use std::ops::Range;
use std::path::Path;
use std::{fmt, io, process};

use prost::Message;

use super::BUFFER_BYTES;
use super::encoder::{Encoder, Slice, Track};
use super::layout::Layout;
use super::proto::{self, DebugAnnotation, TracePacket, TrackDescriptor, TrackEvent};
use crate::sink::output::{Output, program_name};
use crate::sink::{Event, Sink};

/// Rows count up from 1, so this id is free.
const PROCESS_TRACK: u64 = 1 << 48;
/// When the interned names take this much memory, interning starts afresh.
const MAX_INTERNED_BYTES: usize = 2 << 20;
/// About what the table spends on a name, beyond its text.
const BYTES_PER_ENTRY: usize = 64;

/// A [`Sink`] that streams a trace in Perfetto's format, to be opened at <https://ui.perfetto.dev>.
pub struct PerfettoSink {
    layout: Layout,
    packets: Packets,
    output: Output,
}

impl PerfettoSink {
    /// Creates the file, or empties it if it exists; a pipe will do too. Such
    /// files usually end in `.pftrace`.
    ///
    /// # Errors
    ///
    /// If the file can't be written, or another sink is still writing it. The message names the path.
    pub fn create(path: impl AsRef<Path>) -> io::Result<Self> {
        Self::create_for(path.as_ref(), program_name())
    }

    /// Likewise, for another program than the one that is running.
    fn create_for(path: &Path, program: String) -> io::Result<Self> {
        let mut packets = Packets::default();
        packets.restart_interning();
        packets.describe(TrackDescriptor {
            uuid: PROCESS_TRACK,
            process: Some(proto::ProcessDescriptor {
                pid: process::id(),
                process_name: program,
            }),
            ..TrackDescriptor::default()
        });
        let output = Output::create(path, &std::mem::take(&mut packets.pending))?;
        Ok(Self {
            layout: Layout::default(),
            packets,
            output,
        })
    }
}

impl Sink for PerfettoSink {
    fn write(&mut self, event: &Event<'_>) -> io::Result<()> {
        self.layout.write(&mut self.packets, event);
        if self.packets.pending.len() < BUFFER_BYTES {
            return Ok(());
        }
        self.flush()
    }

    fn flush(&mut self) -> io::Result<()> {
        self.output.append(&self.packets.pending)?;
        self.packets.pending.clear();
        Ok(())
    }
}

impl fmt::Debug for PerfettoSink {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("PerfettoSink")
            .finish_non_exhaustive()
    }
}

/// Packets don't carry the flag that says they use interned names. It lets a reader recover from
/// packets lost in mid-stream, which a file doesn't have, and would cost 4 bytes a section.
#[derive(Default)]
struct Packets {
    /// Encoded, and not yet written.
    pending: Vec<u8>,
    interned: HashMap<String, u64>,
    interned_bytes: usize,
}

impl Packets {
    fn push(&mut self, mut packet: TracePacket) {
        packet.trusted_packet_sequence_id = 1;
        let encoded = proto::Trace { packet }.encode(&mut self.pending);
        encoded.expect("a Vec has room for any packet");
    }

    fn describe(&mut self, track: TrackDescriptor) {
        self.push(TracePacket {
            track_descriptor: Some(track),
            ..TracePacket::default()
        });
    }

    fn restart_interning(&mut self) {
        self.interned.clear();
        self.interned_bytes = 0;
        self.push(TracePacket {
            sequence_flags: Some(proto::SEQ_INCREMENTAL_STATE_CLEARED),
            ..TracePacket::default()
        });
    }

    /// The name's id and, the first time, the definition that must go with it.
    fn intern(&mut self, name: &str) -> (u64, Option<proto::InternedData>) {
        if let Some(&iid) = self.interned.get(name) {
            return (iid, None);
        }
        if self.interned_bytes >= MAX_INTERNED_BYTES {
            self.restart_interning();
        }
        let (iid, name) = (self.interned.len() as u64 + 1, name.to_owned());
        self.interned_bytes += name.len() + BYTES_PER_ENTRY;
        self.interned.insert(name.clone(), iid);
        let event_names = proto::EventName { iid, name };
        (iid, Some(proto::InternedData { event_names }))
    }
}

impl Encoder for Packets {
    fn row(&mut self, row: u64, track: &Track, number: u64) {
        let mut descriptor = TrackDescriptor {
            uuid: row,
            counter: matches!(track, Track::Counter(_)).then_some(proto::CounterDescriptor {}),
            ..TrackDescriptor::default()
        };
        if let (Track::Thread(_), 1) = (track, number) {
            descriptor.thread = Some(proto::ThreadDescriptor {
                pid: process::id(),
                tid: row as u32,
                thread_name: track.row_name(number),
            });
        } else {
            descriptor.name = Some(track.row_name(number));
            descriptor.parent_uuid = Some(PROCESS_TRACK);
        }
        self.describe(descriptor);
    }

    fn begin(&mut self, row: u64, time: &Range<u64>, slice: &Slice<'_>) {
        let (iid, interned_data) = self.intern(slice.name);
        let event = TrackEvent {
            name_iid: Some(iid),
            categories: slice.category.map(str::to_owned),
            flow_ids: slice.flow_out,
            terminating_flow_ids: slice.flow_in,
            debug_annotations: annotations(slice),
            ..track_event(proto::TYPE_SLICE_BEGIN, row)
        };
        self.push(TracePacket {
            interned_data,
            ..packet(time.start, event)
        });
    }

    fn end(&mut self, row: u64, time: u64) {
        self.push(packet(time, track_event(proto::TYPE_SLICE_END, row)));
    }

    fn counter(&mut self, row: u64, _name: &str, time: u64, value: f64) {
        let event = TrackEvent {
            double_counter_value: Some(value),
            ..track_event(proto::TYPE_COUNTER, row)
        };
        self.push(packet(time, event));
    }
}

fn packet(time: u64, event: TrackEvent) -> TracePacket {
    TracePacket {
        timestamp: Some(time),
        track_event: Some(event),
        ..TracePacket::default()
    }
}

fn track_event(r#type: i32, track_uuid: u64) -> TrackEvent {
    TrackEvent {
        r#type,
        track_uuid,
        ..TrackEvent::default()
    }
}

fn annotations(slice: &Slice<'_>) -> Vec<DebugAnnotation> {
    let named = |name: &str| DebugAnnotation {
        name: name.to_owned(),
        ..DebugAnnotation::default()
    };
    let frame = slice.frame.map(|frame| DebugAnnotation {
        uint_value: Some(frame),
        ..named("frame")
    });
    let thread = slice.thread.map(|thread| DebugAnnotation {
        string_value: Some(thread.to_owned()),
        ..named("thread")
    });
    let cache_hit = slice.cache_hit.map(|hit| DebugAnnotation {
        bool_value: Some(hit),
        ..named("cache_hit")
    });
    let facts = slice.fact_arguments().map(|(name, count)| DebugAnnotation {
        uint_value: Some(count),
        ..named(&name)
    });
    frame
        .into_iter()
        .chain(thread)
        .chain(cache_hit)
        .chain(facts)
        .collect()
}

/// A sink for the trace of a recording, which is named after the program that was recorded.
pub fn perfetto_sink_for(path: &Path, program: String) -> io::Result<PerfettoSink> {
    PerfettoSink::create_for(path, program)
}
