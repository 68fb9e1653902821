//! The kernels that `run --count` has counted: the roofline, and each one's lines.

use ash_profiler_core::report::text::{kernel_cells, kernel_work, peaks_line};
use ash_profiler_core::report::{KernelBound, KernelReport, Report};
use askama::Template;

use super::fitting::short;
use super::roofline::Roofline;
use super::sentence::Sentence;
use crate::shader::listing::{Listing, listings, note_on_lines};

const MOST_KERNELS: usize = 48;
/// What the lines of all kernels may take of the page. Those with the most time come first.
const LINE_BYTES: usize = 300_000;

#[derive(Template)]
#[template(path = "kernels.html")]
pub struct Kernels<'a> {
    report: &'a Report,
    roofline: Option<Roofline>,
    list: Vec<Kernel<'a>>,
}

struct Kernel<'a> {
    report: &'a KernelReport,
    /// As HTML, if there was room.
    lines: Option<String>,
}

#[derive(Template)]
#[template(path = "kernel_lines.html")]
struct Lines {
    listings: Vec<Listing>,
    note: Option<Sentence>,
}

impl<'a> Kernels<'a> {
    pub fn new(report: &'a Report) -> askama::Result<Self> {
        let (kernels, mut bytes) = (&report.shaders[..report.shaders.len().min(MOST_KERNELS)], 0);
        let mut list = Vec::new();
        for kernel in kernels {
            let lines = Lines {
                listings: listings(kernel),
                note: note_on_lines(kernel).map(Sentence),
            }
            .render()?;
            let lines = Some(lines).filter(|it| bytes + it.len() <= LINE_BYTES);
            bytes += lines.as_ref().map_or(0, String::len);
            list.push(Kernel {
                report: kernel,
                lines,
            });
        }
        let roofline = report
            .peaks
            .as_ref()
            .map(|peaks| Roofline::new(kernels, peaks));
        Ok(Self {
            report,
            roofline: roofline.filter(|it| !it.dots.is_empty()),
            list,
        })
    }

    /// Whoever passes the page on must know.
    pub fn hold_source(&self) -> bool {
        let has_source = |it: &KernelReport| it.source.iter().any(|file| !file.lines.is_empty());
        (self.list.iter()).any(|it| it.lines.is_some() && has_source(it.report))
    }
}

/// The class that gives a kernel its colour.
fn class_of(kernel: &KernelReport) -> &'static str {
    match kernel.bound {
        KernelBound::Arithmetic => "arithmetic",
        KernelBound::Memory => "memory",
        _ => "neither",
    }
}
