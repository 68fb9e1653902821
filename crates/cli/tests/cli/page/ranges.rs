//! Ranges, whose figures the script works out, against those of the command.

use ash_profiler_core::model::{CallKind, Count, Record, Setup};

use super::layer::Program;
use super::{NAMES, export, open};
use crate::browser::Browser;
use crate::real_programs::{GAME, NAMED_MODEL};
use crate::recordings::DEVICE;
use crate::support::{Folder, assert_has};

const EXACT: &str = "The figures are exact";

/// The figures that follow a range. What a row is doesn't, nor do its shapes.
fn figures(page: &mut Browser) -> Vec<String> {
    let hidden = ".line, .costliest small, .details > * > * > :is(.sideways, .shader)";
    page.eval(&format!(
        "document.querySelectorAll({hidden:?}).forEach((it) => it.remove())"
    ));
    let mut rows = page.texts("#sections > table > tbody > tr:not(.details)");
    // A report leaves these out where they are small.
    rows.retain(|row| !row.contains("outside sections"));
    rows.sort();
    let parts = [
        ".verdict",
        ".tiles div",
        ".costliest li",
        ".details .facts div",
        ".details figcaption",
    ];
    let parts = parts.iter().flat_map(|it| page.texts(it));
    parts.chain(rows).collect()
}

/// Holds each range, as chosen on the page, against a page that the command made of it alone.
fn hold_against_the_command(file: &str, [row, exactness]: [&str; 2], ranges: &[(&str, &str)]) {
    let folder = Folder::new();
    let whole = export(&folder, file, &["--skip", "0"]);
    let page = &mut Browser::open(&whole);
    for (range, verdict) in ranges {
        page.load(&format!("{whole}#range={range}&row={row}"));
        assert_has(&page.text("#summary .lines"), exactness);
        assert_has(&page.text(".verdict"), verdict);
        let own = figures(page);
        assert!(own.iter().any(|it| it.contains("sample")), "no row {row}");
        page.load(&format!(
            "{}#row={row}",
            export(&folder, file, &["--range", range])
        ));
        assert_eq!(own, figures(page), "{range}");
    }
}

#[test]
fn the_librarys_ranges_have_the_commands_figures() {
    let folder = Folder::new();
    let file = folder.record(DEVICE, |run| {
        let mut random = fastrand::Rng::with_seed(2);
        let queues = vec!["main".into(), "compute".into()];
        run.write(Record::Setup(
            Setup {
                queues,
                ..Setup::default()
            }
            .into(),
        ));
        for number in 0..200 {
            let [work, wait] = [[900, 0], [900, 4000], [30_000, 10], [2000, 30_000]][number / 50];
            run.frame(|frame| {
                frame.cpu("update", work + random.u64(..300), CallKind::Work);
                (0..wait.min(1)).for_each(|_| frame.cpu("fence", wait, CallKind::Wait));
                frame.around("scene", random.u64(..900), |scene| {
                    (0..random.u32(1..4)).for_each(|_| scene.gpu("shadows", random.u64(1..3000)));
                    scene.gpu("main view", random.u64(5000..9000));
                    scene.fact("triangles", Count::Own(random.u64(..90_000)));
                });
                if number % 3 > 0 {
                    frame.gpu("particles", 1);
                    frame.move_to_second_queue(random.u64(100..4000));
                }
                match number % 7 {
                    0 => frame.gpu("probes", random.u64(..9000)),
                    1 if number % 2 == 0 => frame.lost("probes"),
                    _ => {}
                }
            });
        }
    });
    let ranges = [
        ("3-43", "GPU-bound"),
        ("60-98", "GPU-bound"),
        ("101-141", "CPU-bound"),
        ("161-", "Neither"),
        ("77", "GPU-bound"),
    ];
    hold_against_the_command(&file, ["scene", EXACT], &ranges);
}

#[test]
fn the_layers_ranges_have_the_commands_figures() {
    let (folder, mut program) = (Folder::new(), Program::new(true));
    for [work, sleep, gpu] in [[0, 0, 9], [1, 9, 2], [20, 0, 1], [5, 0, 5]] {
        for number in 0..21 {
            program
                .work(work)
                .sleep(sleep)
                .round("scene", gpu + number % 2);
        }
    }
    let ranges = [
        ("2-18", "GPU-bound"),
        ("23-40", "sleeps"),
        ("44-61", "CPU-bound"),
        ("65-", "taking turns"),
    ];
    hold_against_the_command(&program.save(&folder), ["scene", EXACT], &ranges);
}

#[test]
fn ranges_of_a_run_that_timed_few_steps_have_the_commands_estimates() {
    let (folder, mut program) = (Folder::new(), Program::timing_every(Some(5), false));
    for number in 0..60 {
        program.round("token", if number % 5 == 0 { 12 } else { 9 + number % 2 });
    }
    let (file, ranges) = (program.save(&folder), [("3-33", "GPU-bound")]);
    hold_against_the_command(&file, ["token", "timed 6 on the GPU"], &ranges);

    let page = &mut open(&folder, &file);
    page.go_to("range=6-9&frame=7");
    assert_has(&page.text(".verdict"), "give --every a smaller number");
    assert_has(
        &page.text("#frame-words"),
        "Some calls have no bar. --every left its",
    );
}

#[test]
fn real_programs_ranges_have_the_commands_figures() {
    hold_against_the_command(
        GAME,
        ["idle/nothing+submitted", EXACT],
        &[("30-70", "GPU-bound")],
    );
    hold_against_the_command(
        NAMED_MODEL,
        ["ggml_backend_vk_graph_compute", EXACT],
        &[("6-16", "")],
    );
}

#[test]
fn dragging_chooses_a_range_and_two_stand_side_by_side() {
    let folder = Folder::new();
    let page = &mut open(&folder, &folder.game());
    let drag = |page: &mut Browser, frames: [f64; 2]| {
        let [left, top, width, _] = page.place(".grid");
        page.drag(
            frames.map(|it| left + width * (it + 0.5) / 300.0),
            top - 20.0,
        );
    };
    drag(page, [20.0, 119.0]);
    assert_eq!(page.address(), "#range=20-119");
    assert_has(&page.text("#summary"), "Frames 20 to 119 (100 frames).");
    assert_has(
        &page.text("#summary"),
        "Frame time, mean 11.6 ms median 11.1 ms",
    );
    assert_has(&page.text("#tables"), "Frames 20 to 119");
    assert_has(&page.text("#sections"), "main view 69% 8.00 ms");
    assert!(page.texts("#hitches").is_empty());
    assert_has(&page.text("#frame-times"), "Frame 13.1 ms");

    page.click("#compare");
    drag(page, [0.0, 7.0]);
    assert_eq!(page.address(), "#range=20-119&versus=0-7");
    assert_has(
        &page.text("#summary"),
        "Frame time, mean 11.6 ms 33.6 ms +190%",
    );
    assert_has(
        &page.text(".changes"),
        "frame +22.0 ms scene / main view 8.00 ms → 30.0 ms (+275%)",
    );
    assert_eq!(page.texts(NAMES)[..2], ["scene", "main view"]);
    assert_has(
        &page.text("#sections"),
        "main view +275% +22.0 ms 8.00 ms 30.0 ms shadows 0.0% 0",
    );
    page.click(".covers button");
    assert_has(&page.text("#summary"), "over 300 frames");
}

#[test]
fn baselines_are_on_the_graph_and_end_ranges() {
    let (folder, mut program) = (Folder::new(), Program::new(true));
    for millis in [4, 6, 3] {
        (0..30).for_each(|_| _ = program.sleep(1).round("scene", millis));
        (millis != 3).then(|| program.baseline());
    }
    let page = &mut open(&folder, &program.save(&folder));
    assert_eq!(page.texts(".baseline-name"), ["baseline", "baseline2"]);

    let [first, top, ..] = page.place(".baseline");
    let [left, _, width, _] = page.place(".grid");
    page.drag([first + 4.0, left + width], top + 60.0);
    assert_eq!(page.address(), "#range=baseline-89");
    assert_eq!(page.text("#graph .range"), "Frames 30 to 89");

    page.click("#baselines a");
    assert_eq!(
        page.address(),
        "#range=0-baseline&versus=baseline-baseline2"
    );
    assert_eq!(
        page.text("#graph .range"),
        "A: frames 0 to 29; B: frames 30 to 59"
    );
    assert_has(
        &page.text("#sections"),
        "scene +50.0% +2.00 ms 4.00 ms 6.00 ms",
    );
}
