use std::io;
use std::time::Duration;

use super::zones::{Call, MAX_CONTEXTS, MAX_NAME_CHARS, MAX_WAITING_CALLS, Session, Zones};
use crate::model::{LossCause, Losses};
use crate::sink::Span;

/// Stands in for the client, and keeps each call as a line.
#[derive(Default)]
struct Recorder {
    connected: bool,
    calls: Vec<String>,
    /// How many calls had been made at each sync.
    syncs: Vec<usize>,
}

impl Session for Recorder {
    fn is_connected(&self) -> bool {
        self.connected
    }

    fn sync_clocks(&mut self) {
        self.syncs.push(self.calls.len());
    }

    fn call(&mut self, call: Call) -> io::Result<()> {
        self.calls.push(match call {
            Call::NewContext { name } => format!("new {name}"),
            Call::Begin {
                context,
                name,
                time,
            } => format!("{context}: {name} at {time}"),
            Call::End { context, time } => format!("{context}: end at {time}"),
        });
        Ok(())
    }
}

fn zones(connected: bool) -> Zones<Recorder> {
    Zones::new(Recorder {
        connected,
        ..Recorder::default()
    })
}

fn newly_dropped(zones: &mut Zones<Recorder>) -> u64 {
    let losses = Losses::default();
    zones.count_dropped(&losses);
    losses.totals().get(LossCause::TracyZonesDropped)
}

fn span(name: &str, parent: Option<usize>, start: u64, end: u64) -> Span<'_> {
    Span {
        name,
        parent,
        queue: Some("main"),
        gpu: Some(Duration::from_nanos(start)..Duration::from_nanos(end)),
        ..Span::default()
    }
}

#[test]
fn each_queue_is_a_context_and_its_gpu_sections_are_nested_zones() {
    let mut zones = zones(true);
    let mut spans = [
        span("scene", None, 10, 50),
        span("untimed", Some(0), 0, 0),
        span("shadows", Some(1), 10, 30),
        span("particles", None, 20, 60),
    ];
    spans[1].gpu = None;
    spans[3].queue = Some("compute");
    zones.write(&spans).unwrap();
    zones.write(&[span("scene", None, 50, 70)]).unwrap();
    let expected = [
        "new GPU main",
        "0: scene at 10",
        "0: shadows at 10",
        "0: end at 30",
        "0: end at 50",
        "new GPU compute",
        "1: particles at 20",
        "1: end at 60",
        "0: scene at 50",
        "0: end at 70",
    ];
    assert_eq!(zones.session.calls, expected);
    assert_eq!(zones.session.syncs, [0, 8]);
}

#[test]
fn a_late_section_goes_to_another_context_so_that_no_clock_steps_back() {
    let mut zones = zones(true);
    zones.write(&[span("scene", None, 90, 99)]).unwrap();
    zones.write(&[span("upload", None, 1, 2)]).unwrap();
    let expected = ["new GPU main (2)", "1: upload at 1", "1: end at 2"];
    assert_eq!(zones.session.calls[3..], expected);
}

#[test]
fn the_first_zones_wait_for_a_viewer_and_the_rest_are_not_kept() {
    let mut zones = zones(false);
    for time in 0..MAX_WAITING_CALLS as u64 {
        zones.write(&[span("scene", None, time, time + 1)]).unwrap();
    }
    assert!(zones.session.calls.is_empty());

    zones.session.connected = true;
    zones.write(&[]).unwrap();
    let calls = &zones.session.calls;
    assert_eq!(calls[..2], ["new GPU main", "0: scene at 0"]);
    assert_eq!(calls.len(), MAX_WAITING_CALLS + 1);
    assert!(calls[MAX_WAITING_CALLS].starts_with("0: end"));
    assert_eq!(newly_dropped(&mut zones), MAX_WAITING_CALLS as u64 / 2);
}

#[test]
fn zones_between_two_viewers_are_dropped() {
    let mut zones = zones(true);
    for (time, connected) in [(1, true), (2, false), (3, true)] {
        zones.session.connected = connected;
        zones.write(&[span("a", None, time, time)]).unwrap();
    }
    let expected = ["0: a at 1", "0: end at 1", "0: a at 3", "0: end at 3"];
    assert_eq!(zones.session.calls[1..], expected);
    assert_eq!([(); 2].map(|()| newly_dropped(&mut zones)), [1, 0]);
}

#[test]
fn overlap_never_uses_up_the_programs_contexts() {
    let mut zones = zones(true);
    let staggered: Vec<_> = (0..300).map(|at| span("a", None, at, at + 300)).collect();
    zones.write(&staggered).unwrap();
    let calls = &zones.session.calls;
    let contexts = calls.iter().filter(|call| call.starts_with("new"));
    assert_eq!(contexts.count(), MAX_CONTEXTS);
    assert_eq!(calls.len(), 3 * MAX_CONTEXTS);
    assert_eq!(newly_dropped(&mut zones), 300 - MAX_CONTEXTS as u64);
}

#[test]
fn a_name_is_given_in_a_form_that_tracy_can_hold() {
    let mut zones = zones(true);
    let name = format!("a\0{}", "影".repeat(30_000));
    zones.write(&[span(&name, None, 1, 2)]).unwrap();
    let expected = format!("0: a␀{} at 1", "影".repeat(MAX_NAME_CHARS - 2));
    assert_eq!(zones.session.calls[1], expected);
}
