//! The few messages and fields of Perfetto's trace format that we write, under its own names.

use prost::Message;

/// `TracePacket.sequence_flags`: names interned so far are forgotten.
pub(super) const SEQ_INCREMENTAL_STATE_CLEARED: u32 = 1;

pub(super) const TYPE_SLICE_BEGIN: i32 = 1;
pub(super) const TYPE_SLICE_END: i32 = 2;
pub(super) const TYPE_COUNTER: i32 = 4;

/// The field repeats in the schema. Writing many of these, one packet each, gives the same bytes.
#[derive(Message)]
pub(super) struct Trace {
    #[prost(message, required, tag = "1")]
    pub(super) packet: TracePacket,
}

#[derive(Message)]
pub(super) struct TracePacket {
    #[prost(uint64, optional, tag = "8")]
    pub(super) timestamp: Option<u64>,
    #[prost(uint32, tag = "10")]
    pub(super) trusted_packet_sequence_id: u32,
    #[prost(message, optional, tag = "11")]
    pub(super) track_event: Option<TrackEvent>,
    #[prost(message, optional, tag = "12")]
    pub(super) interned_data: Option<InternedData>,
    #[prost(uint32, optional, tag = "13")]
    pub(super) sequence_flags: Option<u32>,
    #[prost(message, optional, tag = "60")]
    pub(super) track_descriptor: Option<TrackDescriptor>,
}

#[derive(Message)]
pub(super) struct TrackEvent {
    #[prost(message, repeated, tag = "4")]
    pub(super) debug_annotations: Vec<DebugAnnotation>,
    #[prost(int32, tag = "9")]
    pub(super) r#type: i32,
    #[prost(uint64, optional, tag = "10")]
    pub(super) name_iid: Option<u64>,
    #[prost(uint64, tag = "11")]
    pub(super) track_uuid: u64,
    #[prost(string, optional, tag = "22")]
    pub(super) categories: Option<String>,
    #[prost(double, optional, tag = "44")]
    pub(super) double_counter_value: Option<f64>,
    #[prost(fixed64, optional, tag = "47")]
    pub(super) flow_ids: Option<u64>,
    #[prost(fixed64, optional, tag = "48")]
    pub(super) terminating_flow_ids: Option<u64>,
}

#[derive(Message)]
pub(super) struct DebugAnnotation {
    #[prost(bool, optional, tag = "2")]
    pub(super) bool_value: Option<bool>,
    #[prost(uint64, optional, tag = "3")]
    pub(super) uint_value: Option<u64>,
    #[prost(string, optional, tag = "6")]
    pub(super) string_value: Option<String>,
    #[prost(string, tag = "10")]
    pub(super) name: String,
}

#[derive(Message)]
pub(super) struct InternedData {
    #[prost(message, required, tag = "2")]
    pub(super) event_names: EventName,
}

#[derive(Message)]
pub(super) struct EventName {
    #[prost(uint64, tag = "1")]
    pub(super) iid: u64,
    #[prost(string, required, tag = "2")]
    pub(super) name: String,
}

#[derive(Message)]
pub(super) struct TrackDescriptor {
    #[prost(uint64, tag = "1")]
    pub(super) uuid: u64,
    #[prost(string, optional, tag = "2")]
    pub(super) name: Option<String>,
    #[prost(message, optional, tag = "3")]
    pub(super) process: Option<ProcessDescriptor>,
    #[prost(message, optional, tag = "4")]
    pub(super) thread: Option<ThreadDescriptor>,
    #[prost(uint64, optional, tag = "5")]
    pub(super) parent_uuid: Option<u64>,
    #[prost(message, optional, tag = "8")]
    pub(super) counter: Option<CounterDescriptor>,
}

#[derive(Message)]
pub(super) struct ProcessDescriptor {
    #[prost(uint32, tag = "1")]
    pub(super) pid: u32,
    #[prost(string, tag = "6")]
    pub(super) process_name: String,
}

#[derive(Message)]
pub(super) struct ThreadDescriptor {
    #[prost(uint32, tag = "1")]
    pub(super) pid: u32,
    #[prost(uint32, required, tag = "2")]
    pub(super) tid: u32,
    #[prost(string, tag = "5")]
    pub(super) thread_name: String,
}

#[derive(Message)]
pub(super) struct CounterDescriptor {}
