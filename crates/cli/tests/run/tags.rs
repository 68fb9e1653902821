//! What the user says of a run.

use std::fs;

use serde_json::{Value, json};

use crate::fake::Fake;
use crate::support::{BINARY, Ended, Program, RECORDING, external, program};

const FLAGS: [&str; 4] = ["--tag", "scene=harbour, 100%", "--tag", "sum==1+1"];

fn one_dispatch() -> Program {
    program(|| {
        let gpu = Fake::new();
        gpu.run(|cmd| gpu.dispatch(cmd, 100));
    })
}

fn ask(program: &Program, words: &[&str]) -> Ended {
    Ended::of(program.command(BINARY).args(words)).exits(0)
}

#[test]
fn tags_are_in_the_text_the_json_the_page_and_the_table() {
    let program = one_dispatch();
    program.run(&FLAGS).exits(0);
    let saved = ask(&program, &["show", "--json", RECORDING]).text;
    let report: Value = serde_json::from_str(&saved).unwrap();
    assert_eq!(
        report["tags"],
        json!({ "scene": "harbour, 100%", "sum": "=1+1" })
    );
    fs::write(program.path("saved.json"), saved).unwrap();
    let exported = |file, out| {
        ask(&program, &["export", file, out]);
        fs::read_to_string(program.path(out)).unwrap()
    };
    for file in [RECORDING, "saved.json"] {
        ask(&program, &["show", file]).says("scene=harbour, 100%, sum==1+1");
        assert!(exported(file, "page.html").contains("scene</bdi> <bdi>harbour, 100%"));
    }
    let table = exported(RECORDING, "table.csv");
    let lines = Vec::from_iter(table.lines());
    assert!(lines[0].ends_with(r#","tag:scene","tag:sum""#), "{table}");
    assert!(lines[1].ends_with(r#","harbour, 100%","'=1+1""#), "{table}");
}

#[test]
fn tags_go_through_the_printed_variables() {
    let program = one_dispatch();
    let line = ask(
        &program,
        &[&["run", "--print-env", "."], &FLAGS[..]].concat(),
    )
    .text;
    let words = shlex::split(&line).unwrap();
    let variables = words.iter().map(|word| word.split_once('=').unwrap());
    Ended::of(program.alone().envs(variables)).exits(0);
    ask(&program, &["show", &program.recordings()[0]]).says("scene=harbour, 100%, sum==1+1");
}

#[test]
fn a_bad_tag_is_refused_before_the_program_runs() {
    let program = external(&["touch", "ran"]);
    let long = format!("a={:1024}", "");
    let many = Vec::from_iter((0..33).map(|key| format!("--tag={key}=")));
    for (flags, message) in [
        (vec!["--tag", "scene"], "write it as KEY=VALUE"),
        (vec!["--tag", "=1"], "write it as KEY=VALUE"),
        (vec!["--tag", &long], "up to 1,024 bytes"),
        (vec!["--tag", "a=1", "--tag", "a=2"], "given twice"),
        (many.iter().map(String::as_str).collect(), "up to 32 tags"),
    ] {
        program.run(&flags).exits(2).says(message);
    }
    assert!(!program.path("ran").exists());
}
