"""Decodes a Perfetto trace with the official schema and prints it as Chrome trace events.

Like Perfetto's importer, it sorts by time, keeps the file's order among equal times, and lets each
end close the innermost slice of its track. Anything that the importer would reject raises an error.

With `--killed` it allows what the importer allows at the end of a file: half a packet, and slices
that never end.
"""

import json
import sys
from collections import defaultdict
from pathlib import Path

from perfetto.protos.perfetto.trace.perfetto_trace_pb2 import Trace, TracePacket, TrackEvent


def whole_packets(data):
    """Each packet is a tag byte, its length as a varint, and its contents."""
    end = 0
    while True:
        length = 0
        for index, byte in enumerate(data[end + 1 : end + 6]):
            length |= (byte & 0x7F) << 7 * index
            if byte < 0x80:
                break
        if not length or end + index + 2 + length > len(data):
            return data[:end]
        end += index + 2 + length


data, killed = Path(sys.argv[1]).read_bytes(), "--killed" in sys.argv
trace = Trace.FromString(whole_packets(data) if killed else data)
assert trace.packet, "the importer can't tell the format of an empty file"
size = trace.ByteSize()
trace.DiscardUnknownFields()
assert trace.ByteSize() == size, "a field is not in the schema"

tracks, names, timed, output = {}, None, [], []
for packet in trace.packet:
    assert packet.trusted_packet_sequence_id == 1
    if packet.sequence_flags & TracePacket.SEQ_INCREMENTAL_STATE_CLEARED:
        names = {}
    for entry in packet.interned_data.event_names:
        assert entry.iid and entry.iid not in names
        names[entry.iid] = entry.name
    if packet.HasField("track_descriptor"):
        track = packet.track_descriptor
        assert track.uuid not in tracks
        assert not track.parent_uuid or track.parent_uuid in tracks
        tracks[track.uuid] = track
        name = track.name or track.thread.thread_name
        output.append({"ph": "M", "name": "thread_name", "tid": track.uuid, "args": {"name": name}})
    if packet.HasField("track_event"):
        event = packet.track_event
        is_counter = tracks[event.track_uuid].HasField("counter")
        assert is_counter == (event.type == TrackEvent.TYPE_COUNTER)
        name = names[event.name_iid] if event.type == TrackEvent.TYPE_SLICE_BEGIN else None
        timed.append((packet.timestamp, event, name))

stacks = defaultdict(list)
for time, event, name in sorted(timed, key=lambda entry: entry[0]):
    line = {"tid": event.track_uuid, "ts": time / 1000}
    if event.type == TrackEvent.TYPE_COUNTER:
        args = {"value": event.double_counter_value}
        output.append(dict(line, ph="C", name=tracks[event.track_uuid].name, args=args))
    elif event.type == TrackEvent.TYPE_SLICE_BEGIN:
        line.update(ph="X", name=name)
        for category in event.categories:
            line["cat"] = category
        for flow in event.flow_ids:
            line.update(bind_id=flow, flow_out=True)
        for flow in event.terminating_flow_ids:
            line.update(bind_id=flow, flow_in=True)
        for note in event.debug_annotations:
            line.setdefault("args", {})[note.name] = getattr(note, note.WhichOneof("value"))
        stacks[event.track_uuid].append((time, line))
        output.append(line)
    else:
        assert event.type == TrackEvent.TYPE_SLICE_END
        start, line = stacks[event.track_uuid].pop()
        line["dur"] = (time - start) / 1000
assert killed or not any(stacks.values()), "a slice never ends"

json.dump([line for line in output if line["ph"] != "X" or "dur" in line], sys.stdout)
