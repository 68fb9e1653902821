//! The page of a recording that the layer made.

use ash_profiler_core::activity::entries::{self, What};
use ash_profiler_core::activity::{Scope, Step, Writer};
use ash_profiler_core::model::{Record, Setup};
use ash_profiler_core::recording::LayerEncoder;

use crate::browser::Browser;
use crate::support::{Folder, ash_profiler, assert_has};

const MS: u64 = 1_000_000;

/// Each round sleeps for 6 ms, submits one kernel, and waits for it.
fn page_of(presents: bool, rounds: impl Iterator<Item = (&'static str, u64)>) -> Browser {
    let (mut writer, mut encoder) = (Writer::default(), LayerEncoder::new(&[]).unwrap());
    encoder
        .add_record(&Record::Setup(Setup::default().into()))
        .unwrap();
    let queue = entries::Queue {
        name: "graphics".into(),
        has_graphics: true,
        valid_bits: 64,
    };
    writer.push(0, What::Period(1.0));
    writer.push(0, What::Queue(queue));
    let mut now = 0;
    for (kernel, millis) in rounds {
        if presents {
            writer.push(now, What::Acquire(()));
        }
        now += 6 * MS;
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
        writer.push(
            now,
            What::Submit(entries::Submit {
                batches,
                ..Default::default()
            }),
        );
        let name = writer.name("wait for fence");
        let wait = entries::Wait {
            name,
            length,
            saw_work_end: true,
            gpu_had_work: true,
            gpu_was_done: true,
            ..Default::default()
        };
        writer.push(now, What::Wait(wait));
        now += length;
        writer.results(now, number, Ok([vec![now - length, now], Vec::new()]));
        if presents {
            writer.push(
                now,
                What::Present(entries::Present {
                    swapchains: vec![1],
                }),
            );
        }
    }
    writer.push(now + MS, What::ThreadTimes(Default::default()));
    encoder.add_activities(writer.take()).unwrap();
    let folder = Folder::new();
    let (file, page) = (
        folder.write("run.ashprof", encoder.take_bytes(true).unwrap()),
        folder.path("page.html"),
    );
    ash_profiler(&["export", &file, &page]).exits(0);
    Browser::open(&page)
}

#[test]
fn idle_time_has_a_tile_a_row_and_a_place_on_the_timeline() {
    let kernels = ["scene", "scene", "post"]
        .into_iter()
        .cycle()
        .map(|name| (name, 4));
    let page = &mut page_of(true, kernels.take(150));
    for words in [
        "The program sleeps",
        "GPU idle, mean 5.96 ms median 6.00 ms",
        "Costliest: scene 6",
        "1% low 99.",
        "A frame ends at a present",
    ] {
        assert_has(&page.text("#summary"), words);
    }
    assert_has(
        &page.text("#sections tbody"),
        "nothing submitted – 5.96 ms 6.00 ms",
    );

    page.tab_to("#frame-number");
    page.press(&["7", "Enter"]);
    let ([left, _, width, _], [x, _, length, _]) =
        (page.place(".slices"), page.place(".slice.idle"));
    assert!(
        (x - left).abs() < 1.0 && (length - 0.6 * width).abs() < 1.0,
        "{x} {length}"
    );
    assert!((page.place(".slice")[0] - x - length).abs() < 1.0);
    page.click(".slice.idle");
    assert_has(
        &page.text(".detail"),
        "idle for 6.00 ms, from 0 ns: nothing submitted.",
    );
}

#[test]
fn a_run_of_steps_has_totals_and_its_kinds_and_no_word_of_frames() {
    let tokens = std::iter::repeat_n(("token", 4), 20);
    let page = &mut page_of(false, [("prompt", 100)].into_iter().chain(tokens));
    assert_has(&page.text("#summary"), "21 steps GPU work 180 ms");
    assert_has(&page.text("#kind-0"), "20 steps like step 1: 200 ms");
    assert_has(&page.text("#kind-0 tbody"), "token 100% 80.0 ms 4.00 ms 20");
    assert_has(&page.text("#kind-1 tbody"), "prompt 100% 100 ms 100 ms 1");
    let text = page.text("main").to_lowercase().replace("--frame-end", "");
    for word in ["fps", "frame", "vsync"] {
        assert!(!text.contains(word), "{word} in {text}");
    }

    let page = &mut page_of(false, [("bake", 90)].into_iter());
    assert_has(&page.text("#summary"), "1 step GPU work 90.0 ms");
    assert_has(&page.text(".slice"), "bake90.0 ms");
    assert_eq!(page.place("#graph")[2], 0.0);
}
