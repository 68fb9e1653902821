//! The page of a recording that the layer made.

use std::iter::repeat_n;

use ash_profiler_core::activity::entries::{self, What};
use ash_profiler_core::activity::{Scope, Step, Writer};
use ash_profiler_core::model::{CompileEnd, LossCause, Record, Setup, ThreadInfo};
use ash_profiler_core::recording::LayerEncoder;

use super::{export, open, picked_frame};
use crate::browser::Browser;
use crate::support::{Folder, assert_has};

const MS: u64 = 1_000_000;

/// What the layer would write of a program with one thread, named "game". Times are in milliseconds.
pub struct Program {
    writer: Writer,
    encoder: LayerEncoder,
    presents: bool,
    every: u64,
    now: u64,
}

impl Program {
    pub fn new(presents: bool) -> Self {
        Self::timing_every(None, presents)
    }

    pub fn timing_every(every: Option<u64>, presents: bool) -> Self {
        let (mut writer, mut encoder) = (Writer::default(), LayerEncoder::new(&[]).unwrap());
        encoder
            .add_record(&Record::Setup(Setup::default().into()))
            .unwrap();
        let queue = entries::Queue {
            name: "graphics".into(),
            has_graphics: true,
            valid_bits: 64,
        };
        writer.push(
            0,
            What::Device(entries::Device {
                every,
                ..Default::default()
            }),
        );
        writer.push(0, What::Period(1.0));
        writer.push(0, What::Queue(queue));
        writer.push(
            0,
            What::Thread(entries::Thread {
                id: 0,
                name: "game".into(),
            }),
        );
        if presents {
            writer.push(0, What::Acquire(()));
        }
        Self {
            writer,
            encoder,
            presents,
            every: every.unwrap_or(1),
            now: 0,
        }
    }

    pub fn sleep(&mut self, millis: u64) -> &mut Self {
        self.now += millis * MS;
        self
    }

    pub fn work(&mut self, millis: u64) -> &mut Self {
        let (length, cpu) = (millis * MS, millis * MS);
        let work = entries::Work {
            length,
            cpu,
            ..Default::default()
        };
        self.sleep(millis)
            .push(What::ThreadTimes(entries::ThreadTimes::of([work])))
    }

    pub fn baseline(&mut self) -> &mut Self {
        self.push(What::Baseline(()))
    }

    fn push(&mut self, what: What) -> &mut Self {
        self.writer.push(self.now, what);
        self
    }

    fn compile(&mut self, name: &str, millis: u64) -> &mut Self {
        let (id, start) = (self.now, self.now);
        self.work(millis);
        let end = CompileEnd {
            id,
            name: name.into(),
            thread: ThreadInfo {
                id: 0,
                name: Some("game".into()),
            },
            time: start..self.now,
            pipelines: 1,
            declined: 0,
            cache_hits: 0,
            cache_hit: None,
        };
        let start = Record::CompileStart {
            id,
            name: name.into(),
            pipelines: 1,
            time: start,
        };
        self.encoder.add_activities(self.writer.take()).unwrap();
        for record in [start, Record::CompileEnd(end.into())] {
            self.encoder.add_record(&record).unwrap();
        }
        self
    }

    fn allocate(&mut self, bytes: u64, millis: u64) -> &mut Self {
        let memory = entries::Memory {
            bytes,
            allocations: 1,
            allocated_bytes: bytes,
            length: millis * MS,
            ..Default::default()
        };
        self.work(millis).push(What::Memory(memory))
    }

    /// Submits one kernel, waits for it, and presents if the program does.
    pub fn round(&mut self, kernel: &str, millis: u64) -> &mut Self {
        let writer = &mut self.writer;
        let (name, number, length) = (writer.name(kernel), writer.next_submit(), millis * MS);
        let steps = [
            Step::Stamp,
            Step::Begin(Scope::Shader, name, None),
            Step::Stamp,
            Step::End(Scope::Shader),
        ];
        steps.iter().for_each(|step| writer.step(step));
        let scripts = vec![writer.end_script().unwrap()];
        let batches = vec![entries::Batch {
            scripts,
            ..Default::default()
        }];
        self.push(What::Submit(entries::Submit {
            batches,
            ..Default::default()
        }));
        let wait = entries::Wait {
            name: self.writer.name("wait for fence"),
            length,
            saw_work_end: true,
            gpu_had_work: true,
            gpu_was_done: true,
            ..Default::default()
        };
        let now = self.push(What::Wait(wait)).sleep(millis).now;
        let words = (number % self.every == 0).then(|| [vec![now - length, now], Vec::new()]);
        self.writer
            .results(now, number, words.ok_or(LossCause::BetweenSamples));
        if self.presents {
            self.push(What::Present(entries::Present {
                swapchains: vec![1],
            }))
            .push(What::Acquire(()));
        }
        self
    }

    pub fn save(mut self, folder: &Folder) -> String {
        self.sleep(1).work(0);
        self.encoder.add_activities(self.writer.take()).unwrap();
        folder.write("run.ashprof", self.encoder.take_bytes(true).unwrap())
    }
}

/// Each round sleeps for 6 ms first.
fn page_of(
    folder: &Folder,
    presents: bool,
    rounds: impl Iterator<Item = (&'static str, u64)>,
) -> Browser {
    let mut program = Program::new(presents);
    rounds.for_each(|(kernel, millis)| _ = program.sleep(6).round(kernel, millis));
    Browser::open(&export(folder, &program.save(folder), &[]))
}

#[test]
fn idle_time_has_a_tile_a_row_and_a_place_on_the_timeline() {
    let (folder, kernels) = (
        Folder::new(),
        ["scene", "scene", "post"].into_iter().cycle(),
    );
    let page = &mut page_of(&folder, true, kernels.map(|name| (name, 4)).take(150));
    for words in [
        "The program sleeps",
        "GPU idle, mean 5.96 ms median 6.00 ms",
        "67% scene",
        "1% low 99.",
        "A frame ends at a present",
    ] {
        assert_has(&page.text("#summary"), words);
    }
    assert_has(
        &page.text("#sections tbody"),
        "nothing submitted – 5.96 ms 6.00 ms",
    );

    page.go_to("frame=7");
    let ([left, _, width, _], [x, _, length, _]) =
        (page.place(".slices"), page.place(".slice.idle"));
    assert!(
        (x - left).abs() < 1.0 && (length - 0.6 * width).abs() < 1.0,
        "{x} {length}"
    );
    for bar in [".call", ".submit", ".wait"] {
        assert!((page.place(bar)[0] - x - length).abs() < 1.0, "{bar}");
    }
    page.click(".slice.idle");
    assert_has(&page.text(".detail"), ": nothing submitted. Show its row");
}

#[test]
fn a_frame_that_compiles_and_allocates_has_both_on_its_timeline() {
    let (folder, mut program) = (Folder::new(), Program::new(true));
    for number in 0..60 {
        if number == 50 {
            program.compile("water", 60).allocate(64 << 20, 16);
        }
        program.round("scene", 4);
    }
    let page = &mut open(&folder, &program.save(&folder));
    assert_eq!(picked_frame(page), 50);
    assert_has(&page.text("#frame-words"), "because of compiles");
    assert_has(&page.text(".track h3"), "CPUgame worked for 76.0 ms");
    let [left, _, width, _] = page.place(".slices");
    for (bar, [from, to], words) in [
        (".compile", [0.0, 60.0], "Compiling water took 60.0 ms"),
        (
            ".allocation",
            [60.0, 76.0],
            "1 allocation, 64 MiB in all, took 16.0 ms",
        ),
    ] {
        let [x, _, length, _] = page.place(bar);
        let errors =
            [(x, from), (x + length, to)].map(|(x, millis)| x - left - width * millis / 80.0);
        assert!(errors.iter().all(|it| it.abs() < 1.0), "{bar}: {errors:?}");
        page.click(bar);
        assert_has(&page.text(".detail"), words);
    }
    page.go_to("range=45-55");
    assert_has(
        &page.text("#summary"),
        "1 pipeline compile took 60.0 ms, and 1 allocation took 16.0 ms",
    );
}

#[test]
fn a_run_of_steps_has_totals_and_its_kinds_and_no_word_of_frames() {
    let (folder, tokens) = (Folder::new(), repeat_n(("token", 4), 20));
    let page = &mut page_of(&folder, false, [("prompt", 100)].into_iter().chain(tokens));
    assert_has(&page.text("#summary"), "21 steps GPU work 180 ms");
    assert_has(&page.text("#summary"), "20 steps like step 1: 200 ms");
    assert_has(&page.text("#kind-0 tbody"), "token 100% 80.0 ms 4.00 ms 20");
    assert_has(&page.text("#kind-1 tbody"), "prompt 100% 100 ms 100 ms 1");
    for place in ["row=token", "range=1-5", "range=1-5&versus=6-9"] {
        page.go_to(place);
        let text = page.text("main").to_lowercase().replace("--frame-end", "");
        for word in ["fps", "frame", "vsync"] {
            assert!(!text.contains(word), "{word} in {text}");
        }
    }
}

#[test]
fn one_submit_in_all_has_totals_and_a_timeline() {
    let folder = Folder::new();
    let page = &mut page_of(&folder, false, [("bake", 90)].into_iter());
    assert_has(&page.text("#summary"), "1 step GPU work 90.0 ms");
    assert_has(&page.text(".slice"), "bake90.0 ms");
    assert!(page.texts("#graph").is_empty() && !page.text("main").contains("0 to 0"));
}
