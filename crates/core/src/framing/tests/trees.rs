//! What a row is, and that its time is whole or absent.

use super::*;

#[test]
fn labels_that_differ_in_a_number_that_never_comes_back_are_one_row() {
    let read = Program::new()
        .repeat(40, |it, frame| {
            let names =
                Vec::from_iter((0..12).map(|layer| format!("{{layer {layer} at {}", 100 + frame)));
            let layers = names.iter().flat_map(|name| [name, "net", "}"]);
            it.acquire().begin_label(&format!("Frame {frame}"));
            it.submit(&["{cascade 0", "draw", "}", "{cascade 1", "draw", "}"], MS);
            it.submit(&Vec::from_iter(layers), MS).end_label().show(1);
        })
        .read();
    assert_eq!(read.gpu(&["Frame #"]), Some((40, 14 * MS)));
    assert_eq!(read.gpu(&["Frame #", "cascade 1"]), Some((40, MS)));
    assert_eq!(read.gpu(&["Frame #", "layer 11 at #"]), Some((40, MS)));
    assert_eq!(read.report.sections[0].children.len(), 14);
}

#[test]
fn numbers_in_one_submit_stay_apart() {
    let names = Vec::from_iter((0..20).map(|tile| format!("{{tile {tile}")));
    let tiles = Vec::from_iter(names.iter().flat_map(|name| [name, "draw", "}"]));
    let read = Program::new()
        .repeat(1, |it, _| _ = it.submit(&tiles, MS).wait())
        .read();
    assert_eq!(read.gpu(&["tile 19"]), Some((1, MS)));
}

#[test]
fn past_the_limit_no_path_has_a_partial_sum_and_the_frame_keeps_its_time() {
    let read = Program::new()
        .repeat(5, |it, frame| {
            let copies = vec!["copy"; if frame == 2 { 100_500 } else { 10 }];
            it.submit(&[&["early"], &copies[..], &["late"]].concat(), 10)
                .wait();
        })
        .read();
    assert_eq!(read.gpu(&["early"]), Some((5, 10)));
    assert_eq!(read.gpu(&["copy"]), Some((4, 100)));
    assert_eq!(read.gpu(&["late"]), Some((4, 10)));
    assert_eq!(read.report.section(&["late"]).unwrap().frequency, 1.0);
    assert_eq!(read.report.frame.gpu.unwrap().max.as_nanos(), 1_005_020);
    // The wait is left out too.
    assert_eq!(read.losses(), [(LossCause::SectionLimit, 503)]);
}

#[test]
fn a_frame_that_lacks_submits_gives_no_sample() {
    let read = Program::new()
        .repeat(6, |it, frame| {
            it.acquire().submit(&["draw"], MS);
            match frame {
                3 => it.note(What::LeftOut(())),
                _ => it.submit(&["draw"], MS),
            }
            .show(1);
        })
        .read();
    assert_eq!(read.gpu(&["draw"]), Some((5, 2 * MS)));
    assert_eq!(
        (
            read.report.frame.gpu.unwrap().samples,
            read.intervals().len()
        ),
        (5, 5)
    );
}

#[test]
fn a_submit_that_never_finishes_is_named() {
    let mut program = Program::new().repeat(5, |it, _| _ = it.submit(&["well"], MS).wait());
    program.hangs = true;
    program
        .submit(&["{physics", "solve", "}"], MS)
        .sleep(30_000 * MS);
    let read = program.read();
    let expected = "The GPU never finished submit 5, which had waited 30.0 s by the end. It holds: physics, solve.";
    assert_eq!(read.report.notes, [expected]);
    assert_eq!(
        read.report.section(&["physics", "solve"]).unwrap().lost,
        Some(LossCause::Unfinished)
    );
    assert_eq!(read.gpu(&["well"]), Some((5, MS)));
}
