//! A counted kernel's work and its listings as text.

use ash_profiler_core::report::KernelReport;
use ash_profiler_core::report::text::{Role, Row, Table, Text, kernel_cells, kernel_work};

use super::listing::{listings, note_on_lines};
use super::text::safe;

pub fn write(out: &mut Text, kernel: &KernelReport) {
    write!(out, "\n\n");
    out.push(
        Role::Title,
        format_args!("one call of {}", safe(&kernel.name)),
    );
    write!(out, "\n  {}", kernel_work(kernel));
    if kernel.time.is_some() {
        let [time, flops, of_arithmetic, bytes, of_memory, _] = kernel_cells(kernel);
        let of_peak = |share| {
            kernel
                .memory_share
                .map_or(String::new(), |_| format!(" ({share} of the peak)"))
        };
        let [of_arithmetic, of_memory] = [of_arithmetic, of_memory].map(of_peak);
        write!(
            out,
            "\n  {time}: {flops} GFLOP/s{of_arithmetic}, {bytes} GB/s{of_memory}"
        );
    }
    if let Some(advice) = kernel.advice() {
        write!(out, "\n  {advice}");
    }

    for listing in listings(kernel) {
        let mut table = Table::new(
            listing.title,
            listing.columns.iter().map(|&title| (title, 0)),
        );
        table.titles.remark = listing.file;
        table.rows.extend(listing.lines.into_iter().map(|line| Row {
            remark: line.text,
            role: if line.is_faint {
                Role::Faint
            } else {
                Role::Plain
            },
            ..Row::new(line.label, line.cells)
        }));
        table.fit_columns();
        table.write(out);
    }
    if let Some(note) = note_on_lines(kernel) {
        out.push(
            Role::Faint,
            format_args!("\n{}", textwrap::fill(&note, 100)),
        );
    }
}
