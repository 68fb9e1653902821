//! What a frame is.

use super::*;
use crate::model::FrameEnd::*;

fn step(program: &mut Program, _: u64) {
    program.submit(&["step"], MS).wait();
}

fn draw(program: &mut Program, swapchain: u64) {
    program.acquire().submit(&["scene"], MS).show(swapchain);
}

#[test]
fn presents_end_frames_and_what_comes_before_the_first_image_is_loading() {
    let read = Program::new()
        .repeat(7, step)
        .repeat(20, |it, _| draw(it.sleep(9 * MS), 1))
        .read();
    assert_eq!(read.summary(), (Present, 20, 7));
    assert_eq!(read.intervals(), [vec![MS], vec![10 * MS; 19]].concat());
}

#[test]
fn only_the_main_window_ends_frames() {
    let mut program = Program::new();
    program
        .open_window(1, 10, 64)
        .open_window(2, 20, 512)
        .open_window(3, 30, 4096);
    let read = program
        .repeat(30, |it, frame| {
            it.acquire().submit(&["tools"], MS).show(1);
            draw(it, 2);
            if frame % 3 == 0 {
                it.show(3);
            }
        })
        .read();
    assert_eq!(read.summary(), (Present, 30, 0));
    assert_eq!(read.gpu(&["tools"]), Some((30, MS)));
}

#[test]
fn a_window_keeps_its_place_through_new_swapchains_and_surfaces() {
    let read = Program::new().repeat(30, |it, frame| {
        let (id, old) = (frame + 1, What::SwapchainDestroyed(frame));
        match frame % 2 {
            0 => it.note(old).open_window(id, frame / 2, 64),
            _ => it.open_window(id, frame / 2, 64).note(old),
        };
        draw(it, id);
    });
    assert_eq!(read.read().summary(), (Present, 30, 0));
}

#[test]
fn one_picture_or_one_label_defines_no_frames() {
    let around = |before: fn(&mut Program), after: fn(&mut Program)| {
        let program = Program::new()
            .repeat(1, |it, _| before(it))
            .repeat(40, step);
        program.repeat(1, |it, _| after(it)).read().summary()
    };
    let labelled: fn(&mut Program) = |it| {
        _ = it
            .begin_label("load")
            .submit(&["step"], MS)
            .wait()
            .end_label()
    };
    assert_eq!(
        around(|it| _ = it.begin_label("run"), |it| _ = it.end_label()),
        (Wait, 40, 0)
    );
    assert_eq!(around(labelled, |_| {}), (Wait, 41, 0));
    assert_eq!(around(|_| {}, labelled), (Wait, 41, 0));
    assert_eq!(around(|_| {}, |it| _ = it.show(1)), (Wait, 40, 0));
    assert_eq!(
        around(|it| _ = it.show(1), |it| _ = it.show(1)),
        (Wait, 40, 0)
    );

    let splash = Program::new()
        .repeat(5, |it, _| draw(it, 1))
        .repeat(40, |it, _| _ = it.submit(&["scene"], MS).wait());
    assert_eq!(splash.read().summary(), (Wait, 45, 0));
    let phases = Program::new().repeat(3, |it, phase| {
        it.begin_label(["load", "run", "save"][phase as usize]);
        (0..10).for_each(|number| step(it, number));
        it.end_label();
    });
    assert_eq!(phases.read().summary(), (Wait, 30, 0));
}

#[test]
fn markers_come_before_labels_and_waits() {
    let read = Program::new()
        .repeat(20, |it, _| {
            for eye in ["left", "right"] {
                it.begin_label("eye").submit(&[eye], MS).wait().end_label();
            }
            it.submit(&["compose"], MS)
                .note(What::Marker(()))
                .note(What::Marker(()))
                .wait();
        })
        .read();
    assert_eq!(read.summary(), (Marker, 20, 0));
    assert_eq!(read.intervals(), [3 * MS; 20]);
}

#[test]
fn the_outermost_label_ends_a_step_whether_it_ends_or_begins_again() {
    for ends in [true, false] {
        let read = Program::new()
            .repeat(4, step)
            .repeat(12, |it, _| {
                it.begin_label("graph").submit(&["first"], MS).wait();
                it.begin_label("inner").submit(&["second"], MS).end_label();
                if ends {
                    it.end_label();
                }
                it.wait();
            })
            .read();
        assert_eq!(read.summary(), (Label, 12, 4));
        assert_eq!(read.intervals(), [2 * MS; 12]);
        assert_eq!(read.gpu(&["graph", "inner", "second"]), Some((12, MS)));
        assert_eq!(read.losses(), []);
    }
}

#[test]
fn a_step_is_the_submits_between_two_waits_and_has_its_own_interval() {
    let read = Program::new()
        .repeat(10, |it, number| {
            let time = if number == 4 { 300 * MS } else { MS };
            (0..4).for_each(|_| _ = it.submit(&["product"], time));
            it.wait();
        })
        .repeat(1, |it, _| _ = it.sleep(50 * MS).wait())
        .read();
    assert_eq!(read.summary(), (Wait, 10, 0));
    assert_eq!(
        read.intervals()[3..],
        [4, 1200, 4, 4, 4, 4, 4].map(|it| it * MS)
    );
}

#[test]
fn without_waits_each_submit_is_a_step_and_lasts_until_the_next() {
    let read = Program::new()
        .repeat(10, |it, number| {
            let time = if number == 4 { 1200 * MS } else { MS };
            it.submit(&["product"], time).sleep(time);
        })
        .read();
    assert_eq!(read.summary(), (Submit, 10, 0));
    assert_eq!(read.intervals()[3..6], [MS, 1200 * MS, MS]);
}

#[test]
fn a_fixed_cycle_of_unlike_work_is_one_step() {
    let cycles: [&[&str]; 3] = [
        &["a", "b", "c"],
        &["copy in", "copy in", "net", "copy out"],
        &["a", "a", "a", "a", "b"],
    ];
    for (cycle, end) in cycles.into_iter().flat_map(|it| [(it, Wait), (it, Submit)]) {
        let submit = |it: &mut Program, name| match end {
            Wait => _ = it.submit(&[name], MS).wait(),
            _ => _ = it.submit(&[name], MS).sleep(MS),
        };
        let loaded = Program::new().repeat(200, |it, _| submit(it, "copy weights"));
        let read = loaded
            .repeat(22, |it, _| cycle.iter().for_each(|name| submit(it, name)))
            .read();
        assert_eq!(read.summary(), (end, 22, 200), "{cycle:?}");
        assert_eq!(read.intervals(), [cycle.len() as u64 * MS; 22]);
    }
}

#[test]
fn steps_with_a_pass_now_and_then_or_in_no_order_are_no_cycle() {
    let rare = Program::new().repeat(100, |it, number| {
        it.submit(
            if number % 10 == 0 {
                &["shadows", "scene"]
            } else {
                &["scene"]
            },
            MS,
        )
        .wait();
    });
    assert_eq!(rare.read().summary(), (Wait, 100, 0));
    let mut random = fastrand::Rng::with_seed(1);
    let mixed = Program::new().repeat(300, |it, _| {
        _ = it.submit(&[["a", "b", "c"][random.usize(..3)]], MS).wait()
    });
    assert_eq!(mixed.read().summary(), (Wait, 300, 0));
}

#[test]
fn a_reader_can_choose_another_end_and_gets_it_to_the_letter() {
    let path = Program::asked_for(Some(Label), None)
        .repeat(10, |it, _| {
            it.acquire()
                .begin_label("world")
                .submit(&["a"], MS)
                .submit(&["b"], MS)
                .end_label()
                .wait();
            it.begin_label("menu")
                .submit(&["c"], MS)
                .end_label()
                .show(1);
        })
        .save();
    let frames = |end| Read::of(&path, end).unwrap().summary();
    assert_eq!(frames(None), (Label, 20, 0));
    assert_eq!(frames(Some(Present)), (Present, 10, 0));
    assert_eq!(frames(Some(Wait)), (Wait, 20, 0));
    assert_eq!(frames(Some(Submit)), (Submit, 30, 0));
    assert_eq!(frames(Some(Marker)), (Marker, 0, 1));
}

#[test]
fn a_limit_gives_exactly_that_many_of_the_frames_that_the_layer_counted() {
    let path = Program::asked_for(None, Some(5))
        .repeat(9, |it, _| draw(it, 1))
        .save();
    assert_eq!(Read::of(&path, None).unwrap().summary(), (Present, 5, 0));
    assert_eq!(
        Read::of(&path, Some(Submit)).unwrap().summary(),
        (Submit, 9, 0)
    );
}

#[test]
fn time_spent_waiting_for_a_turn_is_in_no_interval() {
    let read = Program::new()
        .repeat(10, |it, _| {
            it.compute(MS)
                .note(What::Parked(50 * MS))
                .sleep(50 * MS)
                .submit(&["step"], MS)
                .wait();
        })
        .read();
    assert_eq!(read.intervals()[1..], [2 * MS; 9]);
}

#[test]
fn a_compile_belongs_to_the_step_that_it_holds_up() {
    let read = Program::new()
        .repeat(6, |it, number| {
            if number == 3 {
                let (time, name) = (it.now + 1..it.now + 80 * MS, "marble");
                it.add_record(&Record::CompileStart {
                    id: 0,
                    name: name.into(),
                    pipelines: 1,
                    time: time.start,
                });
                let end = crate::model::CompileEnd {
                    id: 0,
                    name: name.into(),
                    thread: Default::default(),
                    time,
                    pipelines: 1,
                    declined: 0,
                    cache_hits: 0,
                    cache_hit: None,
                };
                it.compute(80 * MS)
                    .add_record(&Record::CompileEnd(end.into()));
            }
            step(it, number);
        })
        .read();
    assert_eq!(
        Vec::from_iter(read.frames.iter().map(|it| it.compiles.started)),
        [0, 0, 0, 1, 0, 0]
    );
    assert_eq!(read.intervals()[3], 81 * MS);
}

#[test]
fn steps_that_are_submitted_before_the_first_wait_or_after_the_last_are_steps_too() {
    let read = Program::new()
        .repeat(20, |it, step| {
            if step >= 3 {
                it.block("wait for fence", MS, true);
            }
            it.submit(&["kernel"], MS);
        })
        .read();
    assert_eq!(read.summary(), (FrameEnd::Wait, 20, 0));
    assert_eq!(read.gpu(&["kernel"]), Some((20, MS)));
}
