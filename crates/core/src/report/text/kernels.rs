//! The counted kernels: their work, their rates, and how near those come to the device's peaks.

use super::columns::{counted, printable};
use super::parts::{Role, Text};
use super::table::{Row, Table, branches};
use super::work::with_prefix;
use crate::model::Peaks;
use crate::report::units::ShortTime;
use crate::report::{KernelReport, Report};

const COLUMNS: [(&str, usize); 6] = [
    ("median", 9),
    ("GFLOP/s", 9),
    ("of peak", 8),
    ("GB/s", 8),
    ("of peak", 8),
    ("flops/B", 9),
];

pub(super) fn write(out: &mut Text, report: &Report) {
    if report.shaders.is_empty() {
        return;
    }
    let room = out.width() - COLUMNS.iter().map(|it| it.1).sum::<usize>();
    let mut table = Table::new("counted kernel", COLUMNS);
    table.label_room = room;
    let mut said = Vec::new();
    for kernel in &report.shaders {
        // The same advice is given once, and after that only its verdict.
        let advice = kernel.advice().map(|advice| match said.contains(&advice) {
            true => advice.split(':').next().unwrap_or(advice).to_owned() + ".",
            false => advice.to_owned(),
        });
        said.extend(kernel.advice());
        table.rows.push(Row {
            notes: vec![kernel_work(kernel)],
            about: advice
                .iter()
                .flat_map(|it| it.split(' '))
                .map(Into::into)
                .collect(),
            branch: branches([0].into_iter()).remove(0),
            ..Row::new(printable(&kernel.name, 200), kernel_cells(kernel))
        });
    }
    table.write(out);
    let timed = report.frame.interval.map_or(0, |it| it.samples as u64);
    let untimed = match report.frames.saturating_sub(timed) {
        0 => String::new(),
        frames => format!(
            " Counting left {} untimed.",
            counted(frames, report.frame.noun())
        ),
    };
    let text = format!(
        "{}{untimed} Only compute shaders count, and bytes include cache hits. `ash-profiler shader FILE NAME` shows their lines.",
        peaks_line(report.peaks.as_ref()),
    );
    let mut words = text.split(' ');
    let lead = words.next().unwrap_or_default();
    out.wrap_at(super::PAGE_WIDTH, [Role::Faint; 2], [lead, ""], words);
}

/// A sentence on the device's peaks.
pub fn peaks_line(peaks: Option<&Peaks>) -> String {
    let Some(peaks) = peaks else {
        return "This device's peaks were not measured.".into();
    };
    let [flops, bytes] =
        [peaks.flops_per_second, peaks.bytes_per_second].map(|it| digits(it / 1e9));
    format!("This device peaks at {flops} GFLOP/s and {bytes} GB/s.")
}

/// What one call does, and how many calls that comes from.
pub fn kernel_work(kernel: &KernelReport) -> String {
    let count = |count: u64, unit| with_prefix(count as f64, unit);
    format!(
        "{}{} flops, {} loaded, {} stored, {} instructions; {} counted",
        if kernel.varies { "varies, about " } else { "" },
        count(kernel.flops, ""),
        count(kernel.bytes_loaded, "B"),
        count(kernel.bytes_stored, "B"),
        count(kernel.instructions, ""),
        counted(kernel.counted_calls, "call"),
    )
}

/// Its time for a call, its GFLOP/s and their share of the peak, its GB/s and theirs, and its flops
/// for a byte.
pub fn kernel_cells(kernel: &KernelReport) -> [String; 6] {
    let rate = |rate: Option<f64>| rate.map(|it| digits(it / 1e9));
    let cells = [
        kernel.time.map(|it| ShortTime(it).to_string()),
        rate(kernel.flops_per_second),
        kernel.arithmetic_share.map(percent),
        rate(kernel.bytes_per_second),
        kernel.memory_share.map(percent),
        kernel.flops_per_byte().map(digits),
    ];
    cells.map(|it| it.unwrap_or("-".into()))
}

/// A share from 0 to 1, such as `12%` or `<1%`.
pub fn percent(share: f64) -> String {
    match share * 100.0 {
        0.0 => "0%".into(),
        ..1.0 => "<1%".into(),
        999.5.. => ">999%".into(),
        percent => format!("{percent:.0}%"),
    }
}

/// Three or so, with no prefix.
fn digits(value: f64) -> String {
    match value {
        0.0 => "0".into(),
        ..0.001 => "<0.001".into(),
        ..0.9995 => format!("{value:.3}"),
        ..9.995 => format!("{value:.2}"),
        ..99.95 => format!("{value:.1}"),
        ..999_999.5 => format!("{value:.0}"),
        _ => ">999999".into(),
    }
}
