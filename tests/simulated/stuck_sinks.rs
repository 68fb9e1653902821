//! Sinks and loggers that don't return, which must hold nobody up.

use std::io::{self, ErrorKind};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread;
use std::time::Instant;

use ash_profiler::LossCause::{NameCut, SinkStuck};
use ash_profiler::{Event, Sink};
use testkit::simulated::Config;

use super::capture::Capture;
use super::logs;
use super::rig::{Rig, gpu, losses, ms};
use crate::common::Control;

#[derive(Clone, Copy, PartialEq)]
enum Step {
    Write,
    Flush,
    Finish,
    Drop,
}

/// Stops in one step until its [`Gate`] is dropped.
struct Stuck {
    step: Step,
    arrived: Sender<()>,
    release: Receiver<()>,
}

struct Gate {
    arrived: Receiver<()>,
    _release: Sender<()>,
}

fn stuck_in(step: Step) -> (Stuck, Gate) {
    let (arrival, release) = (channel(), channel());
    let sink = Stuck {
        step,
        arrived: arrival.0,
        release: release.1,
    };
    let gate = Gate {
        arrived: arrival.1,
        _release: release.0,
    };
    (sink, gate)
}

impl Stuck {
    fn take(&self, step: Step) -> io::Result<()> {
        if step == self.step {
            _ = self.arrived.send(());
            _ = self.release.recv();
        }
        Ok(())
    }
}

impl Sink for Stuck {
    fn write(&mut self, _: &Event<'_>) -> io::Result<()> {
        self.take(Step::Write)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.take(Step::Flush)
    }

    fn finish(&mut self) -> io::Result<()> {
        self.take(Step::Finish)
    }
}

impl Drop for Stuck {
    fn drop(&mut self) {
        _ = self.take(Step::Drop);
    }
}

#[test]
fn frames_go_on_and_destroy_gives_up_wherever_sinks_are_stuck() {
    let rig = Rig::new(Config::default());
    let stuck = [Step::Write, Step::Flush, Step::Finish, Step::Drop].map(|step| {
        let (sink, gate) = stuck_in(step);
        let frames = if step == Step::Flush { u64::MAX } else { 2 };
        (rig.attach_for(sink, frames), gate)
    });
    let healthy = Capture::attach(&rig);
    rig.frames_of(10, "pass", ms(1));
    stuck.iter().for_each(|it| it.1.arrived.recv().unwrap());
    rig.frames_of(10, "pass", ms(1));
    assert_eq!(gpu(&rig.settle(), "pass"), (20, ms(1)));

    rig.shut_down();
    assert_eq!(losses(&rig.report()), [(SinkStuck, 4)]);
    assert!(logs::lines()[0].contains(SinkStuck.explanation()));
    for (id, _) in &stuck {
        assert_eq!(rig.detach(*id).unwrap_err().kind(), ErrorKind::TimedOut);
    }
    assert_eq!(healthy.finish().frames.len(), 20);
}

#[test]
fn frames_go_on_while_another_thread_waits_in_detach() {
    let rig = Rig::new(Config::default());
    let (sink, gate) = stuck_in(Step::Finish);
    let (id, profiler) = (rig.attach(sink), rig.profiler.clone());
    let detaching = thread::spawn(move || profiler.detach(id));
    gate.arrived.recv().unwrap();
    rig.frames_of(10, "pass", ms(1));
    assert_eq!(rig.settle().lost, []);
    let error = detaching.join().unwrap().unwrap_err();
    assert_eq!(error.kind(), ErrorKind::TimedOut);
}

#[test]
fn dropping_the_profiler_gives_up_on_a_stuck_sink_and_says_so() {
    let rig = Rig::new(Config::default());
    let profiler = crate::common::build(crate::common::builder(&rig.gpu, &rig.config));
    let (sink, _gate) = stuck_in(Step::Write);
    profiler.unwrap().attach(sink);
    assert!(logs::lines()[0].contains(SinkStuck.explanation()));
}

#[test]
fn a_slow_sink_is_waited_for_only_while_it_gets_somewhere() {
    struct Slow(Receiver<()>);
    impl Sink for Slow {
        fn write(&mut self, _: &Event<'_>) -> io::Result<()> {
            _ = self.0.recv_timeout(ms(200));
            Ok(())
        }
    }
    let rig = Rig::new(Config::default());
    let ((_hold, first), (_hold_too, second)) = (channel(), channel());
    let (four_seconds, an_hour) = (rig.attach_for(Slow(first), 20), rig.attach(Slow(second)));
    rig.frames_of(20, "pass", ms(1));
    rig.settle();
    (0..18_000).for_each(|_| rig.counter("busy", 1.0));
    rig.shut_down();
    rig.detach(four_seconds).unwrap();
    assert_eq!(rig.detach(an_hour).unwrap_err().kind(), ErrorKind::TimedOut);
}

#[test]
fn a_logger_that_sends_events_is_not_called_from_inside_them() {
    let rig = Rig::with(Config::default(), |builder| builder.max_name_bytes(4));
    let capture = Capture::attach(&rig);
    rig.async_event("log", "", "far too long", Instant::now(), ms(0));
    rig.counter("far too long", 1.0);
    assert_eq!(logs::lines(), [""; 0]);
    rig.frames_of(1, "pass", ms(1));
    rig.assert_lost(&[(NameCut, 2)]);
    assert_eq!(capture.finish().async_events[0].name, "far ");
}
