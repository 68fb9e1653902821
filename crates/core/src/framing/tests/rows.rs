//! Which things share a row, and what is said of them.

use std::hash::BuildHasher;

use super::*;
use crate::activity::details::{Attachment, Constant, Kind, Pass, Pipeline, Shader, Shape};
use crate::activity::{Scope, Step};
use crate::recording::Reading;
use crate::report::SectionReport;
use crate::report::text::Text;

impl Program {
    fn detail(&mut self, kind: Kind) {
        let key = foldhash::quality::FixedState::default().hash_one(format!("{kind:?}"));
        self.writer.detail(key, || kind);
    }

    fn uses(&mut self, stage: &str, hash: u64, tile: u32) {
        let constants = [(0, "TILE", tile), (1, "", 5)].map(|(id, name, value)| Constant {
            id,
            name: name.into(),
            value: value.to_string(),
        });
        let shaders = vec![Shader {
            hash,
            stage: stage.into(),
            entry_point: "main".into(),
            constants: constants.into(),
            local_size: vec![64, 1, 1],
            shared_bytes: Some(4096),
            ..Shader::default()
        }];
        self.detail(Kind::Pipeline(Pipeline { hash, shaders }));
    }

    /// Adds to the buffer of the next submit. It gets no time.
    fn scope(&mut self, scope: Scope, name: &str, body: impl FnOnce(&mut Self)) -> &mut Self {
        let [name, cause] = [name, "simultaneous_use"].map(|it| self.writer.name(it));
        self.writer.step(&Step::Begin(scope, name, None));
        body(self);
        self.writer.step(&Step::Gap(cause));
        self.writer.step(&Step::End(scope));
        self
    }

    /// With no groups it is indirect.
    fn kernel(
        &mut self,
        name: &str,
        (hash, tile): (u64, u32),
        groups: u32,
        pushed: &[u32],
    ) -> &mut Self {
        self.scope(Scope::Shader, name, |it| {
            it.uses("compute", hash, tile);
            it.detail(Kind::Shape(Shape {
                groups: if groups == 0 {
                    vec![]
                } else {
                    vec![groups, 1, 1]
                },
                words: (1 << pushed.len()) - 1,
                values: pushed.into(),
            }));
        })
    }

    fn pass(&mut self, shader: u64, draws: u64, vertices: u64) -> &mut Self {
        self.scope(Scope::Pass, "pass hdr", |it| {
            it.detail(Kind::Pass(Pass {
                size: vec![512, 256],
                layers: Some(4),
                samples: Some(1),
                attachments: vec![Attachment {
                    role: "depth".into(),
                    format: "D16_UNORM".into(),
                    load: Some("clear".into()),
                    store: Some("dont_care".into()),
                    is_swapchain: false,
                }],
            }));
            it.uses("fragment", shader, 1);
            for (fact, count) in [("draws", draws), ("vertices", vertices)] {
                let fact = it.writer.name(fact);
                it.writer.step(&Step::Fact(fact, count));
            }
        })
    }
}

fn report(by_shape: bool, count: u64, mut frame: impl FnMut(&mut Program, u64)) -> Report {
    let program = Program::new().repeat(count, |it, number| {
        frame(it, number);
        it.submit(&[], 0).sleep(MS).show(1);
    });
    let reading = Reading {
        by_shape,
        ..Reading::default()
    };
    Read::with(&program.save(), reading).unwrap().report
}

fn rows(sections: &[SectionReport]) -> Vec<&str> {
    let names = sections.iter().map(|it| &*it.name);
    names.filter(|it| !it.starts_with("wait")).collect()
}

#[test]
fn other_code_or_constants_under_one_name_are_other_rows_from_the_first_frame_on() {
    let report = report(false, 20, |it, number| {
        it.kernel("dispatch blur", (0xa, 8), 96, &[]);
        it.kernel("dispatch alone", (0xa, 8), 96, &[]);
        it.scope(Scope::Label, "apart", |it| {
            _ = it.kernel("dispatch blur", (0xc, 8), 0, &[])
        });
        if number > 10 {
            it.kernel("dispatch blur", (0xa, 16), 96, &[]);
            it.kernel("dispatch blur", (0xb, 8), 96, &[]);
        }
    });
    let [small, large] = [
        "dispatch blur #00000a TILE=8",
        "dispatch blur #00000a TILE=16",
    ];
    let all = [
        small,
        "dispatch alone",
        "apart",
        large,
        "dispatch blur #00000b",
    ];
    assert_eq!(rows(&report.sections), all);
    assert_eq!(report.section(&[small]).unwrap().frequency, 1.0);

    let alone = report.section(&["dispatch alone"]).unwrap();
    assert_eq!(
        alone.about,
        "#00000a; 96x1x1 groups of 64; 4 KiB shared; TILE=8 c1=5"
    );
    let facts = ["dispatches", "groups", "invocations"].map(|it| alone.facts[it]);
    assert_eq!(facts, [1.0, 96.0, 96.0 * 64.0]);
    let indirect = report.section(&["apart", "dispatch blur"]).unwrap();
    assert_eq!(Vec::from_iter(indirect.facts.keys()), ["dispatches"]);
}

#[test]
fn clears_and_full_screen_shaders_are_apart_from_a_pass_with_many_draws() {
    let report = report(false, 20, |it, number| {
        it.pass(1, 0, 0)
            .pass(1 + number % 2, 200 + number % 2 * 24, 3000);
        it.pass(0xa, 1, 3).pass(0xb, 1, 6).pass(0xa, 1, 3);
    });
    let all = [
        "pass hdr clear",
        "pass hdr",
        "pass hdr #00000a",
        "pass hdr #00000b",
    ];
    assert_eq!(rows(&report.sections), all);
    let target = "512x256, depth only (D16_UNORM), 4 layers, cleared";
    let contents = [
        "only a clear",
        "212 draws, 3.00 k vertices",
        "one triangle, likely full-screen",
        "one quad, likely full-screen",
    ];
    for (section, content) in report.sections.iter().zip(contents) {
        assert_eq!(section.about, format!("{target}; {content}"));
    }
    assert_eq!(
        report.sections[1].subject.as_ref().unwrap().shaders.len(),
        2
    );
    #[cfg(feature = "json")]
    {
        let json = serde_json::to_vec(&report).unwrap();
        assert_eq!(
            crate::report::read_json(&json).unwrap().report.sections,
            report.sections
        );
    }
}

#[test]
fn a_pass_stays_one_row_when_it_has_little_to_draw() {
    let report = report(false, 30, |it, number| {
        let draws = [9, 0, 5, 1, 1][number as usize % 5];
        it.pass(1, draws, 6 * draws).pass(0xa, 1, 3);
    });
    assert_eq!(rows(&report.sections), ["pass hdr", "pass hdr #00000a"]);
    assert_eq!(report.sections[0].facts["draws"], 16.0 / 5.0);
}

#[test]
fn shapes_are_the_groups_and_the_push_constants_that_take_few_values() {
    let frame = |it: &mut Program, number: u64| {
        for (groups, k) in [(4, 32), (8, 32), (8, 256)] {
            it.kernel("dispatch mul", (1, 8), groups, &[number as u32, 7, k, k]);
        }
        it.kernel("dispatch one", (2, 8), 4, &[number as u32]);
    };
    assert_eq!(
        rows(&report(false, 40, frame).sections),
        ["dispatch mul", "dispatch one"]
    );
    let all = [
        "dispatch mul 4x1x1 w2=32",
        "dispatch mul 8x1x1 w2=32",
        "dispatch mul 8x1x1 w2=256",
        "dispatch one",
    ];
    assert_eq!(rows(&report(true, 40, frame).sections), all);

    let growing = report(true, 100, |it, at| {
        _ = it.kernel("dispatch a", (1, 8), 1 + at as u32, &[])
    });
    let rest = growing.section(&["dispatch a other shapes"]).unwrap();
    assert_eq!((rows(&growing.sections).len(), rest.frequency), (65, 0.36));
}

#[test]
fn frames_that_differ_only_in_their_counts_take_few_bytes() {
    let bytes = |change: u64| {
        let mut program = Program::new().repeat(100, |it, number| {
            (0..30).for_each(|pass| _ = it.pass(pass, 200 + pass, 3000 + change * number * pass));
            it.submit(&[], 0);
        });
        let activities = program.writer.take();
        activities
            .iter()
            .map(prost::Message::encoded_len)
            .sum::<usize>()
    };
    assert!(
        bytes(1) - bytes(0) < 100 * 30 * 3,
        "{} {}",
        bytes(1),
        bytes(0)
    );
}

#[test]
fn names_are_not_cut_where_they_differ() {
    let side = "_".repeat(70);
    let names = ["a", "b"].map(|middle| format!("dispatch {side}{middle}{side}"));
    let other = format!("dispatch other{side}{side}");
    let report = report(false, 10, |it, _| {
        (names.iter().chain([&other])).for_each(|name| _ = it.kernel(name, (1, 8), 1, &[]));
    });
    for (width, is_whole) in [(Some(100), false), (Some(250), true), (None, true)] {
        let text = Text::of_report(&report, width).to_string();
        assert!(names.iter().all(|name| text.contains(name)), "{text}");
        assert_eq!(text.contains(&other), is_whole, "{text}");
    }
}
