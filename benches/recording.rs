//! The size of a recording, and the cost of making and reading one. See `docs/performance.md`.
//!
//! An argument picks one of the groups `size`, `sink`, `read` and `memory`.

#[allow(dead_code, reason = "the other benchmarks use the rest")]
mod support;

use std::hint::black_box;
use std::io;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use ash_profiler::{PerfettoSink, Recording, RecordingSink};
use ash_profiler_core::model::{
    Call, CallKind, FrameRecord, NO_PARENT, Placement, QueueTimes, Record, Setup, ThreadInfo, Time,
};
use ash_profiler_core::recording::RecordReader;
use ash_profiler_core::settings::Settings;
use ash_profiler_core::sink::Feed;
use fastrand::Rng;
use support::by_hand::ByHand;
use support::ours::Ours;
use support::race::{nanos, timed_frames};
use support::workload::{flat_tree, steady_tree};
use testkit::simulated::Gpu;

const FRAME_NANOS: u64 = 16_666_667;
/// A live sink writes a chunk four times a second.
const FRAMES_PER_CHUNK: u64 = 15;

type Group = fn(&Path) -> io::Result<()>;

fn main() -> io::Result<()> {
    let filter = std::env::args().skip(1).find(|it| !it.starts_with('-'));
    let folder = tempfile::tempdir()?;
    println!("{:<64} {:>8} {:>7}", "measure", "figure", "target");
    let groups: [(&str, Group); 4] = [
        ("size", size),
        ("sink", sink),
        ("read", read),
        ("memory", memory),
    ];
    for (name, group) in groups {
        if filter.as_ref().is_none_or(|filter| filter == name) {
            group(&folder.path().join(name))?;
        }
    }
    Ok(())
}

fn row(measure: &str, figure: f64, target: f64, detail: &str) {
    let verdict = if figure > target { "missed " } else { "" };
    println!("{measure:<64} {figure:>8.2} {target:>7}  {verdict}{detail}");
}

/// A game at 60 frames a second that keeps the GPU busy for about 14 ms of each. Its sections differ
/// in length a hundredfold, and every time is noisy down to the nanosecond.
struct Game {
    random: Rng,
    /// Each section's name, depth, and usual CPU and GPU time if it has no children.
    sections: Vec<(String, usize, [f64; 2])>,
}

impl Game {
    fn new(sections: usize) -> Self {
        let mut random = Rng::with_seed(1);
        let section = |index: usize| {
            let usual = |total: f64| total / sections as f64 * 100_f64.powf(random.f64()) / 13.0;
            let depth = [0, 1, 2, 2, 1, 2, 2, 1, 2, 2][index % 10];
            (
                format!("render pass {index:04}"),
                depth,
                [4e6, 14e6].map(usual),
            )
        };
        let sections = (0..sections).map(section).collect();
        Self { random, sections }
    }

    fn frame(&mut self, number: u64) -> FrameRecord {
        let Self { random, sections } = self;
        // An hour into the run, when times take the most bytes.
        let start = (216_000 + number) * FRAME_NANOS;
        let begun = start + random.u64(..2_000_000);
        let mut frame = FrameRecord {
            number,
            start: Some(start - random.u64(..200_000)),
            begun: Some(begun),
            end: start + FRAME_NANOS - random.u64(..200_000),
            ..FrameRecord::default()
        };
        let (calls, mut open, mut now) = (&mut frame.calls, Vec::new(), [begun, 0]);
        let mut sections = sections.iter().peekable();
        while let Some((name, depth, usual)) = sections.next() {
            now = [now[0] + random.u64(200..5000), now[1] + random.u64(..2000)];
            calls.list.push(Call {
                cpu_begin: now[0],
                cpu: Time::MISSING,
                gpu_begin: now[1] as i64,
                gpu: Time::MISSING,
                name_start: calls.names.len() as u32,
                name_len: name.len() as u16,
                parent: open.last().map_or(NO_PARENT, |&parent| parent as u32),
                thread: 0,
                queue: 0,
                kind: CallKind::Work,
                lost: None,
                partial: false,
                color: None,
            });
            calls.names.extend_from_slice(name.as_bytes());
            open.push(calls.list.len() - 1);
            let next_depth = sections.peek().map_or(0, |next| next.1);
            if next_depth <= *depth {
                now = [0, 1]
                    .map(|side| now[side] + (usual[side] * (0.8 + 0.4 * random.f64())) as u64);
            }
            for index in open.drain(next_depth..).rev() {
                now = now.map(|time| time + random.u64(..500));
                let call = &mut calls.list[index];
                call.cpu = Time::of(now[0] - call.cpu_begin);
                call.gpu = Time::of(now[1] - call.gpu_begin as u64);
            }
        }
        let name = Some("render".into());
        calls.threads.push(ThreadInfo { id: 1, name });
        calls.queues.push(QueueTimes {
            base_tick: (1 << 50) + begun + random.u64(..1_000_000),
            frame_begin: Some(0),
            frame_end: Some(now[1] as i64),
            placement: Placement {
                origin: (now[0] + random.u64(..1_000_000)) as i64,
                first: 0,
                squeeze: random.f64() * 1e-4,
                calibrated: true,
            },
            ..QueueTimes::default()
        });
        frame
    }

    fn record(&mut self, mut sink: RecordingSink, frames: u64) -> io::Result<()> {
        let mut feed = Feed::start(&mut sink, &Settings::default())?;
        feed.write(&Record::Setup(Arc::new(Setup {
            queues: vec!["main".into()],
            ..Setup::default()
        })))?;
        for number in 0..frames {
            let frame = Box::new(self.frame(number));
            feed.write(&Record::FrameEnd {
                number,
                time: frame.end,
            })?;
            feed.write(&Record::Frame(frame))?;
            if number % FRAMES_PER_CHUNK == 0 {
                feed.flush()?;
            }
        }
        feed.finish()
    }
}

fn size(path: &Path) -> io::Result<()> {
    for (sections, target) in [(15, 25.0), (100, 12.0), (10_000, 12.0)] {
        Game::new(sections).record(RecordingSink::create(path)?, 600)?;
        let bytes = path.metadata()?.len() as f64 / (600 * sections) as f64;
        row(
            &format!("bytes a call, at {sections} sections a frame"),
            bytes,
            target,
            "",
        );
    }
    Ok(())
}

/// Each contestant's best round. They take turns, so that a noisy moment hits them alike.
fn race<const N: usize>(mut contestants: [&mut dyn FnMut() -> f64; N]) -> [f64; N] {
    let (start, mut best) = (Instant::now(), [f64::INFINITY; N]);
    while start.elapsed() < Duration::from_secs(5) {
        for (contestant, best) in contestants.iter_mut().zip(&mut best) {
            *best = best.min(contestant());
        }
    }
    best
}

fn sink(path: &Path) -> io::Result<()> {
    let (gpu, tree) = (Gpu::cheap(), &steady_tree(100)[..]);
    let both = [(); 2].map(|()| Ours::new(Ours::builder(gpu)));
    let sinks = [
        both[0].profiler.attach(RecordingSink::create(path)?),
        both[1]
            .profiler
            .attach(PerfettoSink::create(path.with_extension("pftrace"))?),
    ];
    let [mut recorded, mut traced] = both.clone().map(|mut ours| {
        let mut round = timed_frames(100, move || ours.frame(tree));
        move || {
            // Few enough for the sink to sleep through them, as it does through most frames.
            let time = round(100);
            std::thread::sleep(Duration::from_millis(40));
            time
        }
    });
    let [recorded, traced] = race([&mut recorded, &mut traced]);
    for (ours, sink) in both.iter().zip(sinks) {
        ours.profiler.detach(sink)?;
        ours.assert_nothing_was_lost();
    }
    let detail = format!("{recorded:.1} ns against {traced:.1}; 0.05 is for noise");
    let measure = "a section with a recording / with a Perfetto trace";
    row(measure, recorded / traced, 1.05, &detail);
    Ok(())
}

fn read(path: &Path) -> io::Result<()> {
    let gpu = Gpu::cheap();
    for sections in [15, 100, 1000] {
        let frames = 250_000 / sections;
        Game::new(sections).record(RecordingSink::create(path)?, frames as u64)?;
        let mut load = || {
            let report = Recording::open(path).and_then(|mut it| it.run_report());
            assert_eq!(
                black_box(report).expect("it is whole").frames,
                frames as u64
            );
        };
        let (tree, mut by_hand) = (flat_tree(sections), ByHand::new(gpu, sections));
        let mut by_hand = timed_frames(sections, || by_hand.frame(&tree[..]));
        let [loading, by_hand] = race([
            &mut || nanos(&mut load) / (frames * sections) as f64,
            // As many frames, or a busy machine would leave only the shorter round undisturbed.
            &mut || by_hand(frames),
        ]);
        let measure =
            format!("a call from file to report, at {sections} a frame / timing it by hand");
        row(
            &measure,
            loading / by_hand,
            2.0,
            &format!("{loading:.1} ns against {by_hand:.1}"),
        );
    }
    Ok(())
}

/// Writer and reader together. The gigabyte goes through a pipe.
#[cfg(target_os = "linux")]
fn memory(_: &Path) -> io::Result<()> {
    use std::os::fd::AsRawFd;

    let resident_mib = || -> io::Result<f64> {
        let status = std::fs::read_to_string("/proc/self/status")?;
        let line = status.lines().find_map(|line| line.strip_prefix("VmRSS:"));
        let kib = line.and_then(|line| line.split_whitespace().next()?.parse::<f64>().ok());
        Ok(kib.expect("Linux gives it") / 1024.0)
    };
    let (from, to) = io::pipe()?;
    let sink = RecordingSink::create(format!("/dev/fd/{}", to.as_raw_fd()))?;
    drop(to);
    let writer = std::thread::spawn(move || Game::new(100).record(sink, 1_000_000));
    let mut reader = RecordReader::open(format!("/dev/fd/{}", from.as_raw_fd()).as_ref())?;
    let (mut collector, mut samples) = (reader.collector(), Vec::new());
    while let Some(record) = reader.next_record()? {
        collector.take_in(record);
        if matches!(record, Record::Frame(frame) if (frame.number + 1) % 10_000 == 0) {
            samples.push(resident_mib()?);
        }
    }
    writer.join().expect("it doesn't panic")?;
    assert_eq!(samples.len(), 100);
    let (first, most) = (samples[0], samples.into_iter().fold(0.0, f64::max));
    let measure = "most memory up to 100 million calls / at 1 million";
    row(
        measure,
        most / first,
        1.1,
        &format!("{most:.1} MiB against {first:.1}"),
    );
    Ok(())
}

#[cfg(not(target_os = "linux"))]
fn memory(_: &Path) -> io::Result<()> {
    println!("memory is measured only on Linux");
    Ok(())
}
