//! What the profiler costs on a cheap device, beside what 0.1.0 costs. See `docs/performance.md`.
//!
//! This program builds itself twice, against the working tree and against 0.1.0, and has the two
//! builds take turns. An argument picks the rows whose measure contains it.
//!
//! To count instructions, give one of the builds a contestant and a number of frames:
//!
//! ```sh
//! echo 100 | valgrind --tool=callgrind --toggle-collect='*race::nanos' \
//!     target/tmp/overhead/release/today --serve tree 1000
//! ```

mod builds;
mod contestants;
mod growth;
#[cfg(feature = "overlay")]
mod overlay;
mod pipe;
mod rows;
mod since_release;
#[path = "../support/mod.rs"]
mod support;
mod threads;

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use pipe::Process;
use rows::Row;

const TIME_FOR_A_ROW: Duration = Duration::from_secs(3);
const FEWEST_ROUNDS: usize = 3;

fn main() -> ExitCode {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let outcome = match &arguments[..] {
        [flag, name, size] if flag == "--serve" => contestants::serve(name, size),
        _ => {
            let filter = arguments.iter().find(|it| !it.starts_with('-'));
            print_table(filter.map_or("", String::as_str))
        }
    };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

type Fallible<T = ()> = Result<T, Box<dyn std::error::Error>>;

fn print_table(filter: &str) -> Fallible {
    let builds = [builds::today()?, builds::released()?];
    println!("Processor: {}", processor());
    println!("Today and 0.1.0 are in ns, but for the count of allocations.\n");
    println!(
        "{:<68} {:>10} {:>10} {:>6} {:>6} {:>7}  target",
        "measure / against", "today", "0.1.0", "ratio", "0.1.0", "/ 0.1.0"
    );
    for row in rows::all().iter().filter(|it| it.measure.contains(filter)) {
        let [(today, ratio), (released, old_ratio)] = race(row, &builds)?;
        let change = today / released;
        let [ratio_text, old_ratio_text, change_text] = [ratio, old_ratio, change].map(|ratio| {
            let text = ratio.is_finite().then(|| format!("{ratio:.2}"));
            text.unwrap_or_default()
        });
        let verdict = match row.target.is_met(today, ratio, change) {
            true => "",
            false => ": missed",
        };
        println!(
            "{:<68} {today:>10.1} {released:>10.1} {ratio_text:>6} {old_ratio_text:>6} \
             {change_text:>7}  {}{verdict}",
            row.measure, row.target
        );
    }
    Ok(())
}

/// Gives each build's figure and its ratio, from every contestant's best round. They take turns, so
/// that a noisy moment hits them alike.
fn race(row: &Row, builds: &[PathBuf; 2]) -> Fallible<[(f64, f64); 2]> {
    let mut running = Vec::new();
    for (role, contestant) in [Some(row.subject), row.less, row.against]
        .iter()
        .enumerate()
    {
        for (build, program) in builds.iter().enumerate() {
            if let Some(contestant) = contestant {
                running.push((build, role, Process::start(program, *contestant)?));
            }
        }
    }
    let mut best = [[f64::NAN; 3]; 2];
    let (start, mut rounds) = (Instant::now(), 0);
    while rounds < FEWEST_ROUNDS || start.elapsed() < TIME_FOR_A_ROW {
        for (build, role, process) in &mut running {
            best[*build][*role] = process.round()?.min(best[*build][*role]);
        }
        rounds += 1;
    }
    for (.., process) in running {
        process.finish()?;
    }
    if row
        .against
        .is_some_and(|(name, _)| name.ends_with("by-hand"))
    {
        // It is the same code in both builds, so the two ratios share the better figure.
        let by_hand = best[0][2].min(best[1][2]);
        best.iter_mut().for_each(|figures| figures[2] = by_hand);
    }
    Ok(best.map(|[subject, less, against]| {
        let figure = subject - row.less.map_or(0.0, |_| less);
        (figure, figure / against)
    }))
}

fn processor() -> String {
    let info = std::fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
    let [name, family, model] = ["model name", "cpu family", "model"].map(|key| {
        let mut fields = info.lines().filter_map(|line| line.split_once(':'));
        let found = fields.find(|(name, _)| name.trim() == key);
        found.map_or("unknown", |(_, value)| value.trim())
    });
    format!("{name} (family {family}, model {model})")
}
