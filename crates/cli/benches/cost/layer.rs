//! The layer on the real driver, as `run` starts it, beside Mesa's overlay and MangoHud.

use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

use ash_profiler_core::report::units::ShortTime;

use crate::turns::{Rounds, Server};
use crate::workloads::{self, BUFFERS, BY_HAND, CALLS, PROGRAMS};
use crate::{Bench, heading, in_process, line, ratio_heading, ratio_row};

pub const MESA_OVERLAY: &str = "VK_LAYER_MESA_overlay";

/// A title, and the words that go before a program's.
type Column = (&'static str, Vec<String>);

/// Says so if it is not.
pub fn is_installed(layer: &str) -> bool {
    // SAFETY: the system's loader is trusted.
    let layers = unsafe {
        ash::Entry::load()
            .unwrap()
            .enumerate_instance_layer_properties()
    };
    let is_it = |it: &ash::vk::LayerProperties| {
        it.layer_name_as_c_str()
            .is_ok_and(|name| name.to_bytes().starts_with(layer.as_bytes()))
    };
    let is_there = layers.unwrap().iter().any(is_it);
    if !is_there {
        println!("skipped: {layer} is not installed");
    }
    is_there
}

/// The first has no layer. MangoHud does nothing without a window.
fn columns(bench: &Bench, may_have_window: bool) -> Vec<Column> {
    let path = |name: &str| bench.folder.path().join(name).display().to_string();
    let run = |title, binary: &Path, flags: &[&str]| {
        let (binary, file) = (binary.to_str().unwrap(), path(&format!("{title}.ashprof")));
        let words = [&[binary, "run", "--quiet", "-o", &file], flags, &["--"]].concat();
        (title, words.into_iter().map(String::from).collect())
    };
    let ours = &bench.args.binary;
    let mut columns = vec![
        ("no layer", vec!["env".to_owned()]),
        run("run", ours, &[]),
        run("--every 20", ours, &["--every", "20"]),
        run("paused", ours, &["--start-after", "3600s"]),
    ];
    columns.extend(
        bench
            .args
            .against
            .iter()
            .map(|it| run("--against", it, &[])),
    );
    if is_installed(MESA_OVERLAY) {
        let settings = format!("gpu_timing,no_display,output_file={}", path("mesa.csv"));
        let words = [
            "env".to_owned(),
            format!("VK_INSTANCE_LAYERS={MESA_OVERLAY}"),
            format!("VK_LAYER_MESA_OVERLAY_CONFIG={settings}"),
        ];
        columns.push(("Mesa's", words.into()));
    }
    if may_have_window && is_installed("VK_LAYER_MANGOHUD") {
        let words = ["env", "MANGOHUD=1", "MANGOHUD_CONFIG=no_display"];
        columns.push(("MangoHud", words.map(String::from).into()));
    }
    columns
}

fn under((_, before): &Column, words: &[String]) -> Command {
    let mut command = Command::new(&before[0]);
    // A paused run complains that it has recorded nothing.
    command.args(&before[1..]).args(words).stderr(Stdio::null());
    command
}

fn race(columns: &[Column], workload: &str, seconds: f64) -> Rounds {
    let words = workloads::words(workload);
    Rounds::of_servers(columns.iter().map(|it| under(it, &words)), seconds)
}

fn titles(columns: &[Column]) -> impl Iterator<Item = &str> {
    columns.iter().map(|column| column.0)
}

/// The time without a layer, and each layer's ratio to that.
fn ratios(rounds: &Rounds, columns: &[Column]) -> Vec<String> {
    let time = ShortTime(std::time::Duration::from_nanos(rounds.median(0) as u64));
    let ratios = (1..columns.len()).map(|index| format!("{:.2}", rounds.ratio(index)));
    [time.to_string()].into_iter().chain(ratios).collect()
}

/// The figure without a layer, and what each layer adds to that.
fn additions(figures: impl Iterator<Item = f64>) -> impl Iterator<Item = String> {
    figures.enumerate().map(|(index, figure)| match index {
        0 => format!("{figure:.0}"),
        _ => format!("{figure:+.0}"),
    })
}

pub fn calls(bench: &Bench) {
    let columns = columns(bench, false);
    heading("ns on the program's thread", titles(&columns));
    for call in CALLS {
        let rounds = race(&columns, call, bench.args.seconds / 4.0);
        let added = (1..columns.len()).map(|index| rounds.added(index));
        line(call, additions([rounds.median(0)].into_iter().chain(added)));
    }
    in_process::measure(bench);
}

pub fn programs(bench: &Bench) {
    let (columns, seconds) = (columns(bench, false), 4.0 * bench.args.seconds);
    heading("a step of", titles(&columns));
    for program in PROGRAMS {
        line(program, ratios(&race(&columns, program, seconds), &columns));
    }
    let ours = under(&columns[1], &workloads::words(PROGRAMS[0]));
    let rounds = Rounds::of_servers([workloads::command(BY_HAND), ours], seconds);
    ratio_heading(&format!("a step of {}", PROGRAMS[0]));
    let by_hand = rounds.median(0);
    ratio_row(
        "run / its timestamps by hand",
        rounds.ratio(1) * by_hand,
        by_hand,
        Some(1.1),
    );
}

pub fn memory(bench: &Bench) {
    let (columns, words) = (columns(bench, false), workloads::words(BUFFERS));
    heading("MB at the peak", titles(&columns));
    let peaks = Vec::from_iter(
        columns
            .iter()
            .map(|it| Server::start(under(it, &words)).round()),
    );
    let added = peaks[1..].iter().map(|peak| peak - peaks[0]);
    line(BUFFERS, additions([peaks[0]].into_iter().chain(added)));
}

pub fn program(bench: &Bench, command_line: &str) {
    let words = shlex::split(command_line).expect("a quote in --program is not closed");
    let columns = columns(bench, true);
    let round = |index: usize| {
        let (start, output) = (Instant::now(), under(&columns[index], &words).output());
        let (time, output) = (start.elapsed(), output.unwrap());
        // `run` has a status of its own for a recording that it doesn't keep.
        assert!(index > 0 || output.status.success(), "{command_line} fails");
        let Some(before) = &bench.args.time_after else {
            return time.as_nanos() as f64;
        };
        let text = String::from_utf8_lossy(&output.stdout);
        let after = text
            .rsplit_once(before)
            .map_or("", |(_, after)| after.trim_start());
        let number = after
            .split(|it: char| !it.is_ascii_digit() && it != '.')
            .next();
        let number = number.and_then(|number| number.parse().ok());
        number.unwrap_or_else(|| panic!("no number follows {before:?} in {text}"))
    };
    let rounds = Rounds::play(columns.len(), bench.args.seconds, round);
    heading("a run of", titles(&columns));
    let name = Path::new(&words[0]).file_name().unwrap_or_default();
    let mut cells = ratios(&rounds, &columns);
    if bench.args.time_after.is_some() {
        cells[0] = rounds.median(0).to_string();
    }
    line(&name.to_string_lossy(), cells);
}
