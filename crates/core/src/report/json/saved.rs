//! Opening a report that any release has saved.

use serde_json::value::RawValue;

use super::read::{Context, Fault, Object, Outcome, Read, parse};
use super::write::FORMAT;
use crate::report::{Report, SectionReport, Stats, bound};

/// Windows tools put it before UTF-8.
pub const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// What [`read_json`] gives.
pub struct SavedReport {
    /// The report.
    pub report: Report,
    /// Sentences on what it has that this release can't show.
    pub warnings: Vec<String>,
}

/// Reads a report's JSON back.
///
/// # Errors
///
/// What is wrong with it, in words that can follow "cannot read the file:".
pub fn read_json(bytes: &[u8]) -> Result<SavedReport, String> {
    let bytes = bytes.strip_prefix(BYTE_ORDER_MARK).unwrap_or(bytes);
    let json = serde_json::from_slice(bytes);
    let json = json.map_err(|error| format!("it is not a report's JSON: {error}"))?;
    read_report(json).map_err(|fault| match fault {
        Fault::WrongKind => "it is JSON, but not a report".to_owned(),
        Fault::Message(message) => message,
    })
}

fn read_report(json: &RawValue) -> Outcome<SavedReport> {
    let (object, mut context) = (parse::<Object<'_>>(json)?, Context::default());
    let mut format = 0_u64;
    let found = object.read("format", |json| format.read(json, &mut context));
    found.map_err(|_| Fault::WrongKind)?;
    if format != u64::from(FORMAT) {
        return Err(Fault::Message(format!(
            "the report is in format {format}, and this version reads format {FORMAT}; update \
             ash-profiler"
        )));
    }
    // Sections name their queues, so those come first.
    let mut queues = None::<Vec<_>>;
    object.read("queues", |json| queues.read(json, &mut context))?;
    context.queues = queues.unwrap_or_default();

    let mut report = Report::default();
    report.read(json, &mut context)?;
    if !object.has("whole_run") {
        complete_0_1_0(&mut report);
    }
    let warnings = context.warnings;
    Ok(SavedReport { report, warnings })
}

/// Works out the verdict and the shares, which 0.1.0 didn't save.
fn complete_0_1_0(report: &mut Report) {
    fn add_shares(siblings: &mut [SectionReport], queues: &[Option<Stats>]) {
        for section in siblings {
            let queue = queues[section.queue.map_or(0, |added| added + 1)];
            let share = section.gpu.zip(queue).filter(|_| section.frequency > 0.0);
            let share =
                share.map(|(own, all)| own.mean.div_duration_f64(all.mean) * section.frequency);
            section.share = share.filter(|share| share.is_finite());
            add_shares(&mut section.children, queues);
        }
    }
    let added = report.queues.iter().map(|queue| queue.gpu);
    let queues = Vec::from_iter([report.frame.gpu].into_iter().chain(added));
    add_shares(&mut report.sections, &queues);

    let frame = &mut report.frame;
    let all = queues.iter().chain([&frame.cpu, &frame.interval]).flatten();
    let frames = all.map(|stats| stats.samples).fold(1, usize::max);
    let work = |gpu: &Stats| gpu.mean.mul_f64(gpu.samples as f64 / frames as f64);
    frame.gpu_work = queues.iter().flatten().map(work).max();
    frame.bound = bound(frame);
}
