//! A recording against the run that it was made of.

use std::cell::Cell;
use std::io::{self, ErrorKind};
use std::path::Path;
use std::time::{Instant, SystemTime};

use ash::vk;
use ash_profiler::{Compile, Event, Profiler, Recording, RecordingSink, Sink};
use fastrand::Rng;
use proptest::prelude::any;
use tempfile::{NamedTempFile, TempPath};
use testkit::simulated::{COMPUTE, Config};

use super::capture::{Capture, Forward, Trace};
use super::rig::{Rig, gpu, losses, ms, us};
use super::{killed, seeded};
use crate::common::{Control, Open};

fn scratch() -> TempPath {
    NamedTempFile::new().unwrap().into_temp_path()
}

/// A program that does a little of everything, misuse included.
struct Program<'a> {
    rig: &'a Rig,
    compute: Profiler,
    random: Rng,
    compiles: Vec<Compile>,
}

impl Program<'_> {
    fn rig(random: &mut Rng) -> Rig {
        let config = Config {
            host_query_reset: random.bool(),
            calibrated_timestamps: random.bool(),
            pipeline_statistics: random.bool(),
            ..Config::default()
        };
        let (nodes, window, factor) = (random.usize(8..200), random.usize(4..64), random.f64());
        Rig::with(config, |builder| {
            let builder = builder.max_nodes(nodes).window(window).max_name_bytes(8);
            let builder = builder
                .max_sections_per_frame(14)
                .max_age(ms(nodes as u64 * 5));
            builder.hitch_threshold(1.5 + factor * 2.0, ms(window as u64 / 2))
        })
    }

    fn run(rig: &Rig, random: Rng, frames: u32) {
        let mut program = Program {
            rig,
            compute: rig.add_queue("compute", COMPUTE).unwrap(),
            random,
            compiles: Vec::new(),
        };
        for _ in 0..frames {
            program.between_frames();
            if program.one_in(30) {
                rig.gpu
                    .discard(rig.record_frame(|cmd| program.sections(cmd, 1)));
            } else if program.one_in(4) {
                let cmd = rig.gpu.begin();
                rig.start_frame(cmd);
                program.frame(cmd);
                rig.close_frame(cmd);
                rig.gpu.submit(cmd);
                rig.gpu.run();
            } else {
                rig.frame(|cmd| program.frame(cmd));
            }
        }
    }

    fn one_in(&mut self, count: u32) -> bool {
        self.random.u32(..count) == 0
    }

    fn name(&mut self) -> &'static str {
        ["a", "b", "影", "far too long"][self.random.usize(..4)]
    }

    fn between_frames(&mut self) {
        let (rig, name) = (self.rig, self.name());
        match self.random.u32(..100) {
            0 => rig.reset(self.random.u32(..3)),
            1 => rig.clear_single_shots(),
            2 => rig.set_enabled(false),
            3..25 => rig.set_enabled(true),
            25..33 => self.compiles.push(rig.compile(name)),
            33..45 => self.compiles.pop().into_iter().for_each(|mut compile| {
                compile.set_cache_hit(name == "a");
            }),
            45..50 => rig.counter(name, self.random.f64()),
            50..55 => rig.async_event("disk", "", name, Instant::now(), ms(1)),
            55..65 => {
                let (_outer, cmd) = (rig.cpu_single_shot("load"), rig.gpu.begin());
                let upload = rig.open_single_shot(cmd, name);
                self.sections(cmd, 1);
                upload.end();
                rig.gpu.submit(cmd);
            }
            _ => {}
        }
    }

    fn frame(&mut self, cmd: vk::CommandBuffer) {
        let rig = self.rig;
        self.sections(cmd, 3);
        let margin = if self.one_in(200) { 0.02 } else { 0.01 };
        let blur = rig.experiment("blur", &["old", "new"]).same_within(margin);
        for _ in 0..2 {
            // SAFETY: the simulated device checks every handle and state.
            let (_section, variant) = unsafe { blur.section(cmd) };
            rig.gpu.work(cmd, us(self.random.u64(90..110) << variant));
        }
        if self.one_in(25) {
            rig.pass(cmd, "spike", ms(self.random.u64(20..60)));
        }
        if self.one_in(25) {
            let _stall = rig.cpu_section("stall");
            rig.gpu.sleep(ms(self.random.u64(20..60)));
        }
        if self.one_in(4) {
            let side = rig.gpu.begin_on(COMPUTE);
            self.compute.start_frame(side);
            let job = || {
                let _job = self.compute.open(side, "job");
                rig.gpu.work(side, us(300));
            };
            std::thread::scope(|scope| _ = scope.spawn(job));
            rig.gpu.submit(side);
        }
    }

    fn sections(&mut self, cmd: vk::CommandBuffer, depth: u32) {
        for _ in 0..self.random.u32(..=depth) {
            let (rig, name) = (self.rig, self.name());
            let _section = match self.random.u32(..12) {
                0 => rig.cpu_section(name),
                1 => rig.options().color([1, 2, 3]).open(cmd, name),
                2 => rig.wait_section(name),
                3 => rig
                    .options()
                    .bytes(self.random.u64(..9999))
                    .items(7)
                    .open(cmd, name),
                4 => rig.options().statistics(true).open(cmd, name),
                _ => rig.open(cmd, name),
            };
            rig.gpu.sleep(us(self.random.u64(..100)));
            rig.gpu.invoke(cmd, [3, self.random.u64(..9999), 1]);
            rig.gpu.work(cmd, us(self.random.u64(..500)));
            self.sections(cmd, depth - 1);
        }
    }
}

fn events_in(recording: &mut Recording) -> Trace {
    let (mut sink, events) = Forward::new();
    recording.feed(&mut sink).unwrap();
    events.try_iter().collect()
}

#[test]
fn a_recording_gives_the_report_and_the_events_of_its_run() {
    // How many runs had losses, compiles, hitches, worst frames, single-shots and timed experiments.
    let coverage = Cell::new([0; 6]);
    seeded(48, any::<u64>(), |seed| {
        let mut random = Rng::with_seed(seed);
        let (rig, path) = (Program::rig(&mut random), scratch());
        let sink = rig.attach(RecordingSink::create(&path).unwrap());
        let capture = Capture::attach(&rig);
        Program::run(&rig, random, 100);
        rig.set_enabled(true);
        rig.frames_of(1, "last", ms(1));
        rig.settle();
        rig.detach(sink).unwrap();

        let mut recording = Recording::open(&path).unwrap();
        let (live, loaded) = (capture.finish(), events_in(&mut recording));
        assert_eq!(loaded.frames, live.frames);
        assert_eq!(loaded.single_shots, live.single_shots);
        assert_eq!(loaded.compiles, live.compiles);
        assert_eq!(loaded.async_events, live.async_events);
        assert_eq!(loaded.counters, live.counters);

        let (live, loaded) = (rig.run_report(), recording.run_report().unwrap());
        assert_eq!(loaded, live);
        assert!(!recording.is_cut());
        let has = [
            !live.lost.is_empty(),
            live.pipelines.total > 0,
            !live.hitches.is_empty(),
            !live.worst_frames.is_empty(),
            !live.single_shots.is_empty(),
            live.experiments[0].variants[1].gpu.is_some(),
        ];
        coverage.set(std::array::from_fn(|kind| {
            coverage.get()[kind] + u32::from(has[kind])
        }));
    });
    assert!(
        coverage.get().iter().all(|&runs| runs >= 20),
        "{coverage:?}"
    );
}

#[test]
fn a_recording_says_what_it_knows_of_its_run() {
    let (rig, path, before) = (Rig::new(Config::default()), scratch(), SystemTime::now());
    let sink = RecordingSink::create(&path).unwrap();
    let at_once = Recording::open(&path).unwrap().info().clone();
    let program = std::env::current_exe().unwrap();
    assert!(program.ends_with(&at_once.program) && !at_once.program.is_empty());
    assert_eq!(at_once.profiler_version, env!("CARGO_PKG_VERSION"));
    assert!((before - ms(1000)..=SystemTime::now()).contains(&at_once.date.unwrap()));

    let sink = rig.attach(sink.tag("commit", "f00d").tag("scene", "島"));
    rig.detach(sink).unwrap();
    let info = Recording::open(&path).unwrap().info().clone();
    let tags = [("commit", "f00d"), ("scene", "島")];
    assert_eq!(
        info.tags,
        tags.map(|(key, value)| (key.into(), value.into()))
    );
    let device = rig.report().device;
    assert!(!device.name.is_empty());
    assert_eq!((info.device, info.driver), (device.name, device.driver));
    assert_eq!((info.program, info.date), (at_once.program, at_once.date));
}

#[test]
fn a_capture_from_the_middle_of_a_run_has_its_frames_and_the_losses_so_far() {
    let (rig, path) = (Rig::new(Config::default()), scratch());
    rig.end_frame();
    let compile = rig.compile("begun before");
    rig.frames_of(10, "early", ms(1));
    rig.settle();
    let sink = rig.attach_for(RecordingSink::create(&path).unwrap(), 5);
    compile.end();
    rig.frames_of(20, "late", ms(2));
    rig.detach(sink).unwrap();
    let report = Recording::open(&path).unwrap().run_report().unwrap();
    assert_eq!((report.frames, report.sections.len()), (5, 1));
    assert_eq!(gpu(&report, "late"), (5, ms(2)));
    assert_eq!(
        losses(&report),
        [(ash_profiler::LossCause::FrameNotBegun, 1)]
    );
}

#[test]
fn a_recording_sink_inside_another_sink_fails_and_says_why() {
    struct Wrapper(RecordingSink);
    impl Sink for Wrapper {
        fn write(&mut self, event: &Event<'_>) -> io::Result<()> {
            self.0.write(event)
        }
    }
    let (rig, path) = (Rig::new(Config::default()), scratch());
    let sink = rig.attach(Wrapper(RecordingSink::create(&path).unwrap()));
    rig.counter("any", 1.0);
    let error = rig.detach(sink).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Unsupported);
    assert!(error.to_string().contains("attach it"), "{error}");
}

#[test]
#[cfg(target_os = "linux")]
fn a_recording_streams_through_a_pipe() {
    use std::os::fd::AsRawFd;

    let rig = Rig::new(Config::default());
    let (reader, writer) = io::pipe().unwrap();
    let sink = RecordingSink::create(format!("/dev/fd/{}", writer.as_raw_fd())).unwrap();
    let sink = rig.attach(sink);
    drop(writer);
    let mut recording = Recording::open(format!("/dev/fd/{}", reader.as_raw_fd())).unwrap();
    rig.frames_of(10, "scene", ms(1));
    rig.settle();
    rig.detach(sink).unwrap();
    assert_eq!(gpu(&recording.run_report().unwrap(), "scene"), (10, ms(1)));
    assert!(!recording.is_cut());
}

#[test]
fn a_recording_opens_whenever_its_process_is_killed() {
    if let Some((path, _)) = killed::task() {
        let rig = Rig::new(Config::default());
        rig.attach(RecordingSink::create(path).unwrap());
        let draws = |cmd| (0..200).for_each(|_| rig.pass(cmd, "draw", us(1)));
        killed::any_time_now(|_| rig.frame(draws));
    }
    killed::at_random(10, 0, |path: &Path| {
        let mut recording = Recording::open(path).unwrap();
        let report = recording.run_report().unwrap();
        assert!(recording.is_cut());
        assert!(report.frames == 0 || gpu(&report, "draw").1 == us(200));
        report.frames > 0
    });
}
