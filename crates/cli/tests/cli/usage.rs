//! Help, and mistakes on the command line.

use std::process::{Command, Stdio};

use crate::support::{BINARY, RENDER_LOOP, ash_profiler, output_of};

#[test]
fn every_subcommand_has_an_example_in_its_help() {
    let help = ash_profiler(&["--help"]).exits(0);
    let listed = help.lines().skip_while(|line| *line != "Commands:").skip(1);
    let names: Vec<_> = listed
        .map_while(|line| line.split_whitespace().next())
        .collect();
    assert!(names.contains(&"show"), "{help}");
    for name in names.into_iter().filter(|name| *name != "help") {
        let help = ash_profiler(&[name, "--help"]).exits(0);
        assert!(help.contains(&format!("\n  ash-profiler {name}")), "{help}");
    }
}

#[test]
fn bad_usage_exits_with_2() {
    ash_profiler(&[]).refuses("Usage:");
    ash_profiler(&["shwo", RENDER_LOOP]).refuses("'show'");
    ash_profiler(&["show", RENDER_LOOP, "--depth", "0"]).refuses("--depth");
    ash_profiler(&["show", "nowhere.ashprof"]).refuses("nowhere.ashprof");
    ash_profiler(&["check", RENDER_LOOP]).refuses("nothing to check");
}

#[test]
fn a_closed_pipe_is_no_error_and_hides_no_failed_budget() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let output = Command::new(BINARY)
        .args(["check", RENDER_LOOP, "--frame-budget", "max<1ns"])
        .stdout(Stdio::from(writer))
        .output()
        .unwrap();
    assert_eq!((output.status.code(), &*output.stderr), (Some(1), &[][..]));
}

#[test]
fn bash_completes_subcommands_and_flags() {
    let script = r#"source <("$0" completions bash)
        complete() { COMP_WORDS=(ash-profiler "$@"); COMP_CWORD=$#
            "$function" ash-profiler "${!#}" "${COMP_WORDS[-2]}"; echo "${COMPREPLY[*]}"; }
        function=$(builtin complete -p ash-profiler | sed 's/.*-F \([^ ]*\).*/\1/')
        complete doc; complete check --frame"#;
    let completed = output_of(Command::new("bash").args(["-c", script, BINARY]));
    assert_eq!(completed.exits(0), "doctor\n--frame-budget --frame-end\n");
}
