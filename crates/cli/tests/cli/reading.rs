//! Reading recordings: whole, in part, cut and damaged.

use std::fs;
use std::process::Command;

use ash_profiler::Recording;
use ash_profiler_core::model::Record;

use crate::recordings::DEVICE;
use crate::support::{BINARY, Folder, RENDER_LOOP, ash_profiler, assert_has, output_of};

#[test]
fn show_prints_the_librarys_report_of_the_whole_run() {
    let folder = Folder::new();
    let file = folder.game();
    let mut report = Recording::open(&file).unwrap().run_report().unwrap();
    report.tags.insert("machine".into(), DEVICE.into());

    let output = ash_profiler(&["show", &file, "--skip", "0", "--all"]);
    assert_eq!(output.stderr, "");
    let text = output.exits(0);
    let (heading, rest) = text.split_once('\n').unwrap();
    assert_eq!(rest, format!("{report}\n"));
    assert_has(heading, &format!("UTC, machine={DEVICE}"));
    for words in [
        "300 frames",
        "GPU-bound",
        "worst frames",
        "150 63.1 ms",
        "left_open (2)",
    ] {
        assert_has(rest, words);
    }

    let json = ash_profiler(&["show", &file, "--json"]).exits(0);
    assert_eq!(json, serde_json::to_string_pretty(&report).unwrap() + "\n");
    let saved = folder.write("saved.json", &json);
    assert_eq!(ash_profiler(&["show", &saved, "--json"]).exits(0), json);
}

#[test]
fn frames_are_chosen_by_warm_up_or_by_range() {
    let folder = Folder::new();
    let file = folder.game();
    let samples_and_millis = |flags: &[&str]| {
        let report = ash_profiler(&[&["show", &file, "--json"], flags].concat()).json();
        let main_view = &report["sections"][1]["children"][1]["gpu"];
        let [samples, total] = ["samples", "total_ns"].map(|key| main_view[key].as_u64().unwrap());
        (samples, total / 1_000_000)
    };
    assert_eq!(samples_and_millis(&[]), (300, 300 + 60 + 289 * 8));
    assert_eq!(
        samples_and_millis(&["--skip", "9"]),
        (291, 30 + 60 + 289 * 8)
    );
    // The tenth frame ends after 335 ms.
    assert_eq!(
        samples_and_millis(&["--skip", "335ms"]),
        (290, 60 + 289 * 8)
    );
    assert_eq!(samples_and_millis(&["--range", "9-11"]), (3, 30 + 2 * 8));
    assert_eq!(samples_and_millis(&["--range", "150"]), (1, 60));
    assert_eq!(samples_and_millis(&["--range", "290-"]), (10, 80));

    let check = ["check", &file, "--budget", "scene/main view:p99<9ms"];
    ash_profiler(&check).exits(1);
    ash_profiler(&[&check[..], &["--skip", "10"]].concat()).exits(0);

    let show = |flags: [&str; 2]| ash_profiler(&[&["show", &file], &flags[..]].concat());
    let text = show(["--range", "9-11"]).exits(0);
    assert_has(&text, "Only frames 9 to 11.");
    assert!(!text.contains("The whole run:"), "{text}");
    show(["--range", "300-400"]).refuses("have the numbers 0 to 299");
    show(["--skip", "300"]).refuses("no frames after the first 300");
    show(["--range", "9-1"]).refuses("lower number first");
    show(["--range", "1..9"]).refuses("as in 100-200");
    ash_profiler(&["show", RENDER_LOOP, "--skip", "1"]).refuses("need a recording");
}

#[test]
fn a_range_reaches_back_before_a_reset() {
    let folder = Folder::new();
    let file = folder.record(DEVICE, |run| {
        run.frame(|frame| frame.gpu("before", 1));
        run.write(Record::Reset { first_frame: 1 });
        run.frame(|frame| frame.gpu("after", 1));
    });
    let first_section = |flags: &[&str]| {
        let report = ash_profiler(&[&["show", &file, "--json"], flags].concat()).json();
        report["sections"][0]["name"].clone()
    };
    assert_eq!(first_section(&[]), "after");
    assert_eq!(first_section(&["--range", "0"]), "before");
}

#[test]
fn a_cut_file_opens_and_says_so_and_a_damaged_or_foreign_one_is_refused() {
    let folder = Folder::new();
    let mut bytes = fs::read(folder.game()).unwrap();
    let output = ash_profiler(&["show", &folder.write("cut", &bytes[..bytes.len() - 1])]);
    assert_has(&output.stderr, "was cut short");
    output.exits(0);

    let middle = bytes.len() / 2;
    bytes[middle] ^= 1;
    ash_profiler(&["show", &folder.write("flipped", bytes)]).refuses("damaged");
    ash_profiler(&["show", &folder.write("notes.txt", "Not a recording at all")])
        .refuses("notes.txt");
}

/// What a terminal gets from a shell command, in which `$BINARY` and `$FILE` are set.
fn on_a_terminal(command: &str, file: &str) -> String {
    let mut script = Command::new("script");
    script.args(["--quiet", "--return", "--command", command, "/dev/null"]);
    script.envs([
        ("BINARY", BINARY),
        ("FILE", file),
        ("TERM", "xterm"),
        ("SHELL", "/bin/sh"),
    ]);
    output_of(&mut script).exits(0).replace("\r\n", "\n")
}

#[test]
fn a_terminal_gets_colour_but_no_escape_from_a_name() {
    let folder = Folder::new();
    let name = "\x1b[2J";
    let file = folder.record(name, |run| run.frame(|frame| frame.gpu(name, 5000)));
    let plain = ash_profiler(&["show", &file]).exits(0);
    assert!(!plain.contains('\x1b'), "{plain}");

    let colored = on_a_terminal(r#""$BINARY" show "$FILE""#, &file);
    assert!(
        colored.contains("\x1b[36m█") && !colored.contains(name),
        "{colored}"
    );
    assert_eq!(anstream::adapter::strip_str(&colored).to_string(), plain);
    assert_eq!(
        on_a_terminal(r#"NO_COLOR=1 "$BINARY" show "$FILE""#, &file),
        plain
    );
}

#[test]
fn a_slow_read_shows_its_progress_on_a_terminal() {
    let folder = Folder::new();
    let file = folder.game();
    // The pipe stalls before the end, however fast the machine is.
    let command = r#"(head -c -9 "$FILE"; sleep 3; tail -c 9 "$FILE") | "$BINARY" show /dev/stdin"#;
    let screen = on_a_terminal(command, &file);
    assert_has(&screen, "reading:");
    assert_has(&screen, "290 frames");
}
