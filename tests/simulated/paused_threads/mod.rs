//! A thread that is paused at any instruction holds up no other, and what it had not handed over
//! arrives later or is counted.

mod pause;

use std::cell::Cell;
use std::sync::mpsc::channel;
use std::thread;
use std::time::{Duration, Instant};

use ash::vk;
use ash_profiler::{Report, SectionReport};
use testkit::simulated::{COMPUTE, Config, GRAPHICS};

use super::capture::Capture;
use super::rig::{Rig, cpu, gpu, losses, ms, node, steady, us};
use crate::common::{Control, Open, before_submit};
use pause::pause_in;

/// In each of the two reset modes.
const PAUSES: u64 = 100;
/// A tenth of the pauses last for this many frames: past the frame delay and the submit deadline.
const LONG_PAUSE: u64 = 12;
const JOB_TIME: Duration = us(7);

fn rigs() -> impl Iterator<Item = Rig> {
    Rig::both_with(|builder| builder.window(100_000).max_age(Duration::MAX))
}

/// A frame loop that has a frame open whenever the other thread runs.
struct RenderThread<'a> {
    rig: &'a Rig,
    cmd: Cell<vk::CommandBuffer>,
    frames: Cell<usize>,
    pauses: Cell<u64>,
    random: Cell<u64>,
    only_long_pauses: bool,
}

impl<'a> RenderThread<'a> {
    fn new(rig: &'a Rig) -> Self {
        let cmd = rig.gpu.begin();
        rig.start_frame(cmd);
        Self {
            rig,
            cmd: cmd.into(),
            frames: 0.into(),
            pauses: 0.into(),
            random: 1.into(),
            only_long_pauses: false,
        }
    }

    fn end_frame(&self) {
        self.rig.pass(self.cmd.get(), "pass", ms(1));
        self.rig.end_frame();
        self.rig.gpu.submit(self.cmd.get());
        self.rig.gpu.run_queue(GRAPHICS, 0);
        self.frames.set(self.frames.get() + 1);
    }

    fn next_frame(&self) {
        self.end_frame();
        self.cmd.set(self.rig.gpu.begin());
        self.rig.start_frame(self.cmd.get());
    }

    fn wants_more(&self) -> bool {
        self.pauses.get() < PAUSES
    }

    /// Pauses a thread in `step`, after `prepare`. Frames go on, and a third thread records its
    /// first section. It gives the number of frames that ended.
    #[track_caller]
    fn pause(&self, prepare: impl FnOnce() + Send, step: impl FnMut() -> bool + Send) -> u64 {
        let mut random = fastrand::Rng::with_seed(self.random.get());
        let delay = Duration::from_nanos(random.u64(1_000..150_000));
        let is_long = random.u8(..10) == 0 || self.only_long_pauses;
        let frames = if is_long { LONG_PAUSE } else { 2 };
        self.random.set(random.u64(..));
        let rig = self.rig;
        let was_paused = thread::scope(|scope| {
            // It starts before the pause and exits after it, as both take locks of `std`.
            let ((ask, asked), (answer, answered)) = (channel(), channel());
            scope.spawn(move || {
                answer.send(()).unwrap();
                for () in asked {
                    rig.cpu_section("newcomer").end();
                    answer.send(()).unwrap();
                }
            });
            answered.recv().unwrap();
            pause_in(delay, prepare, step, || {
                ask.send(()).unwrap();
                answered.recv().unwrap();
                (0..frames).for_each(|_| self.next_frame());
            })
        });
        self.pauses.set(self.pauses.get() + u64::from(was_paused));
        self.next_frame();
        1 + frames * u64::from(was_paused)
    }

    /// As `pause`, for a thread that has used the profiler before and repeats `step`.
    #[track_caller]
    fn pause_in_a_loop(&self, mut step: impl FnMut() + Send) -> u64 {
        let rig = self.rig;
        let warm_up = || rig.cpu_section("warm-up").end();
        self.pause(warm_up, || {
            step();
            true
        })
    }

    /// Checks that this thread and the newcomers lost nothing.
    #[track_caller]
    fn finish(self) -> Report {
        self.end_frame();
        let report = self.rig.settle();
        assert_eq!(gpu(&report, "pass"), (self.frames.get(), ms(1)));
        assert_eq!(
            node(&report, "newcomer").cpu.unwrap().samples,
            PAUSES as usize
        );
        report
    }
}

/// Gives each section a name of its own, so that a lost one takes no other's sample with it.
#[derive(Default)]
struct Jobs(u64);

impl Jobs {
    fn next_name(&mut self) -> String {
        self.0 += 1;
        format!("job {}", self.0)
    }

    #[track_caller]
    fn assert_timed_or_counted(&self, report: &Report, is_timed: fn(&SectionReport) -> bool) {
        let sections = report.sections.iter().chain(&report.single_shots);
        let timed = sections.filter(|it| it.name.starts_with("job") && is_timed(it));
        let (timed, lost) = (timed.count() as u64, losses(report));
        let counted = total_lost(report);
        assert_eq!(timed + counted, self.0, "{timed} were timed, and {lost:?}");
    }
}

fn total_lost(report: &Report) -> u64 {
    report.lost.iter().map(|it| it.count).sum()
}

fn has_cpu_time(section: &SectionReport) -> bool {
    section.cpu.is_some()
}

fn has_true_gpu_time(section: &SectionReport) -> bool {
    section.gpu.is_some() && steady(section.gpu) == (1, JOB_TIME)
}

#[test]
fn in_a_section() {
    for rig in rigs() {
        let (render, mut jobs) = (RenderThread::new(&rig), Jobs::default());
        while render.wants_more() {
            let cmd = rig.gpu.begin();
            match render.pause_in_a_loop(|| rig.pass(cmd, &jobs.next_name(), JOB_TIME)) {
                ..LONG_PAUSE => rig.gpu.submit(cmd),
                // It has missed the submit deadline.
                _ => rig.gpu.discard(cmd),
            }
        }
        jobs.assert_timed_or_counted(&render.finish(), has_true_gpu_time);
    }
}

#[test]
fn in_a_cpu_section() {
    for rig in rigs() {
        let (render, mut jobs) = (RenderThread::new(&rig), Jobs::default());
        while render.wants_more() {
            render.pause_in_a_loop(|| rig.cpu_section(&jobs.next_name()).end());
        }
        jobs.assert_timed_or_counted(&render.finish(), has_cpu_time);
    }
}

#[test]
fn a_call_that_comes_too_late_leaves_its_path_no_partial_sum() {
    for rig in rigs() {
        let (mut render, mut jobs, mut late) = (RenderThread::new(&rig), Jobs::default(), 0);
        render.only_long_pauses = true;
        while render.wants_more() {
            let name = jobs.next_name();
            rig.cpu_section(&name).end();
            render.pause_in_a_loop(|| rig.cpu_section(&name).end());
            let report = rig.report();
            let lost = total_lost(&report);
            if std::mem::replace(&mut late, lost) < lost {
                assert_eq!(node(&report, &name).cpu, None, "{name}");
            }
        }
        assert!(late > 0, "no pause fell inside a section");
        render.finish();
    }
}

#[test]
fn in_its_first_section_or_its_exit() {
    for rig in rigs() {
        let (render, mut jobs) = (RenderThread::new(&rig), Jobs::default());
        while render.wants_more() {
            // A long name keeps the thread busy for long enough to be hit.
            let name = jobs.next_name() + &" ".repeat(500);
            let only_section = || {
                rig.cpu_section(&name).end();
                false
            };
            render.pause(|| {}, only_section);
        }
        jobs.assert_timed_or_counted(&render.finish(), has_cpu_time);
    }
}

#[test]
fn in_a_single_shot() {
    for rig in rigs() {
        let (render, mut jobs) = (RenderThread::new(&rig), Jobs::default());
        while render.wants_more() {
            render.pause_in_a_loop(|| {
                let cmd = rig.gpu.begin();
                let upload = rig.open_single_shot(cmd, &jobs.next_name());
                rig.gpu.work(cmd, JOB_TIME);
                upload.end();
                rig.gpu.submit(cmd);
            });
        }
        jobs.assert_timed_or_counted(&render.finish(), has_true_gpu_time);
        rig.assert_lost(&[]);
    }
}

#[test]
fn in_a_compile() {
    for rig in rigs() {
        let (render, mut jobs) = (RenderThread::new(&rig), Jobs::default());
        while render.wants_more() {
            render.pause_in_a_loop(|| rig.compile(&jobs.next_name()).end());
        }
        assert_eq!(render.finish().pipelines.total, jobs.0);
        rig.assert_lost(&[]);
    }
}

#[test]
fn in_a_flush() {
    for rig in rigs() {
        let render = RenderThread::new(&rig);
        while render.wants_more() {
            render.pause_in_a_loop(|| rig.flush());
        }
        render.finish();
        rig.assert_lost(&[]);
    }
}

#[test]
fn in_a_report() {
    for rig in rigs() {
        let (render, mut recent) = (RenderThread::new(&rig), Vec::new());
        while render.wants_more() {
            render.pause_in_a_loop(|| rig.update_recent_frames(&mut recent));
            if render.wants_more() {
                render.pause_in_a_loop(|| drop(rig.report()));
            }
        }
        render.finish();
        rig.assert_lost(&[]);
    }
}

#[test]
fn in_before_submit() {
    for config in Config::both_reset_modes() {
        let deadline = 2 + LONG_PAUSE as u32;
        let rig = Rig::with(config, |it| it.window(100_000).submit_deadline(deadline));
        let compute = rig.add_queue("compute", COMPUTE).unwrap();
        let cmd = rig.gpu.begin_reusable(COMPUTE);
        let (section, prerecorded) = compute.open_prerecorded(cmd, "static");
        rig.gpu.work(cmd, JOB_TIME);
        section.end();
        let (render, mut submits) = (RenderThread::new(&rig), 0);
        while render.wants_more() {
            render.pause_in_a_loop(|| {
                before_submit(&prerecorded);
                rig.gpu.submit(cmd);
                rig.gpu.run_queue(COMPUTE, 0);
                submits += 1;
            });
        }
        let report = render.finish();
        let stats = node(&report, "static").gpu.unwrap();
        let timed = (stats.mean * stats.samples as u32).div_duration_f64(JOB_TIME);
        let lost = total_lost(&report);
        assert_eq!(timed.round() as u64 + lost, submits, "{report}");
    }
}

#[test]
fn in_the_calls_for_sinks_and_switches() {
    for rig in rigs() {
        let (render, capture) = (RenderThread::new(&rig), Capture::attach(&rig));
        let mut events = 0;
        while render.wants_more() {
            render.pause_in_a_loop(|| {
                rig.counter("bytes", 1.0);
                rig.async_event("loader", "io", "read", Instant::now(), ms(1));
                rig.set_enabled(true);
                rig.set_debug_labels(true);
                events += 1;
            });
        }
        let lost = total_lost(&render.finish());
        let arrived = capture.finish().async_events.len() as u64;
        assert!((arrived..=arrived + lost).contains(&events));
    }
}

#[test]
fn in_begin_frame_or_end_frame() {
    for rig in rigs() {
        let mut random = fastrand::Rng::with_seed(1);
        let (mut jobs, mut frames) = (Jobs::default(), 0);
        for _ in 0..PAUSES {
            let frame = || {
                rig.frames_of(1, "pass", ms(1));
                frames += 1;
                true
            };
            let delay = Duration::from_nanos(random.u64(1_000..400_000));
            pause_in(
                delay,
                || {},
                frame,
                || {
                    rig.cpu_section(&jobs.next_name()).end();
                    rig.compile("shader").end();
                    let cmd = rig.gpu.begin();
                    let upload = rig.open_single_shot(cmd, "upload");
                    rig.pass(cmd, "copy", JOB_TIME);
                    upload.end();
                    rig.gpu.submit(cmd);
                },
            );
        }
        rig.frames_of(1, "pass", ms(1));
        let report = rig.settle();
        assert_eq!(gpu(&report, "pass"), (frames + 1, ms(1)));
        assert_eq!(gpu(&report, "upload/copy"), (PAUSES as usize, JOB_TIME));
        assert_eq!(cpu(&report, "upload").0, PAUSES as usize);
        assert_eq!(report.pipelines.total, PAUSES);
        jobs.assert_timed_or_counted(&report, has_cpu_time);
    }
}
