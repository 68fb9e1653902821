//! What the profiler costs on a cheap device. See `docs/performance.md`.
//!
//! Each contestant runs in a process of its own, and they take turns. An argument picks the rows whose
//! measure contains it.
//!
//! To count instructions, give the program a contestant and a number of frames:
//!
//! ```sh
//! echo 100 | valgrind --tool=callgrind --toggle-collect='*race::nanos' \
//!     target/release/deps/overhead-HASH --serve tree 1000
//! ```

mod contestants;
mod growth;
#[cfg(feature = "overlay")]
mod overlay;
mod pipe;
mod rows;
#[path = "../support/mod.rs"]
mod support;
mod threads;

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
    println!("Processor: {}", processor());
    println!("Figures are in ns, but for the count of allocations.\n");
    println!(
        "{:<68} {:>10} {:>6}  target",
        "measure / against", "figure", "ratio"
    );
    for row in rows::all().iter().filter(|it| it.measure.contains(filter)) {
        let (figure, ratio) = race(row)?;
        let ratio_text = ratio.is_finite().then(|| format!("{ratio:.2}"));
        let target = row.target.map(|target| match target.is_met(figure, ratio) {
            true => target.to_string(),
            false => format!("{target}: missed"),
        });
        let [ratio_text, target] = [ratio_text, target].map(Option::unwrap_or_default);
        println!(
            "{:<68} {figure:>10.1} {ratio_text:>6}  {target}",
            row.measure
        );
    }
    Ok(())
}

/// Gives the row's figure and its ratio, from every contestant's best round. They take turns, so that a
/// noisy moment hits them alike.
fn race(row: &Row) -> Fallible<(f64, f64)> {
    let (program, mut running) = (std::env::current_exe()?, Vec::new());
    for (role, contestant) in [Some(row.subject), row.less, row.against]
        .iter()
        .enumerate()
    {
        if let Some(contestant) = contestant {
            running.push((role, Process::start(&program, *contestant)?));
        }
    }
    let mut best = [f64::NAN; 3];
    let (start, mut rounds) = (Instant::now(), 0);
    while rounds < FEWEST_ROUNDS || start.elapsed() < TIME_FOR_A_ROW {
        for (role, process) in &mut running {
            best[*role] = process.round()?.min(best[*role]);
        }
        rounds += 1;
    }
    for (_, process) in running {
        process.finish()?;
    }
    let [subject, less, against] = best;
    let figure = subject - row.less.map_or(0.0, |_| less);
    Ok((figure, figure / against))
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
