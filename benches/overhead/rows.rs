//! The table: what is measured against what, and the targets.

use std::fmt;

/// A name that `contestants::serve` knows, and how many sections, buffers or threads it has.
pub type Contestant = (&'static str, usize);

pub struct Row {
    pub measure: String,
    pub subject: Contestant,
    /// Taken off the subject's figure.
    pub less: Option<Contestant>,
    pub against: Option<Contestant>,
    pub target: Option<Target>,
}

#[derive(Clone, Copy)]
pub enum Target {
    /// The largest figure.
    AtMost(f64),
    /// The largest ratio to what the row is measured against.
    Ratio(f64),
}

/// With ten times as many, each would take ten times as long if the growth were quadratic.
const LINEAR: Option<Target> = Some(Target::Ratio(2.0));

impl Target {
    pub fn is_met(self, figure: f64, ratio: f64) -> bool {
        match self {
            Self::AtMost(most) => figure <= most,
            Self::Ratio(most) => ratio <= most,
        }
    }
}

impl fmt::Display for Target {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::AtMost(most) => write!(formatter, "at most {most}"),
            Self::Ratio(most) => write!(formatter, "ratio {most}"),
        }
    }
}

fn alone(measure: &str, subject: Contestant, target: Option<Target>) -> Row {
    Row {
        measure: measure.replace("{}", &subject.1.to_string()),
        subject,
        less: None,
        against: None,
        target,
    }
}

fn versus(measure: &str, subject: Contestant, against: Contestant, target: Option<Target>) -> Row {
    Row {
        against: Some(against),
        ..alone(measure, subject, target)
    }
}

fn by_hand(measure: &str, subject: Contestant, target: Option<Target>) -> Row {
    let measure = format!("{measure} / by hand");
    versus(&measure, subject, ("by-hand", subject.1), target)
}

fn growth(measure: &str, (name, size): Contestant) -> Row {
    let measure = format!("growth: {measure} / one of {}", size / 10);
    versus(&measure, (name, size), (name, size / 10), LINEAR)
}

#[cfg(feature = "perfetto")]
fn extra_for_a_sink(sections: usize) -> Row {
    let measure = "extra for a Perfetto sink, a section of {}";
    Row {
        less: Some(("tree", sections)),
        ..by_hand(measure, ("sink", sections), None)
    }
}

#[rustfmt::skip]
pub fn all() -> Vec<Row> {
    vec![
        by_hand("a section, {} a frame", ("tree", 10), None),
        by_hand("a section, {} a frame", ("tree", 100), None),
        by_hand("a section, {} a frame", ("tree", 1000), None),
        by_hand("a section, {} a frame", ("tree", 10_000), None),
        by_hand("a section, {} a frame, no host reset", ("no-host-reset", 100), None),
        versus("a section, {} a frame, all outermost / by hand", ("flat", 1000), ("flat-by-hand", 1000), None),
        by_hand("a section, {} a frame, CPU times off", ("no-cpu-times", 100), Some(Target::Ratio(1.0))),
        by_hand("a section, {} a frame, CPU times off", ("no-cpu-times", 1000), Some(Target::Ratio(1.0))),
        by_hand("a section, {} a frame, CPU times off", ("no-cpu-times", 10_000), Some(Target::Ratio(1.0))),
        versus("two threads, a section of {} / one thread", ("two-threads", 1000), ("one-thread", 1000), None),
        versus("a tree that changes every frame, a section of {} / steady", ("changing", 1000), ("tree", 1000), None),
        by_hand("switched off, labels too", ("off", 100), None),
        by_hand("switched off, labels still on", ("labels-only", 100), None),
        #[cfg(feature = "perfetto")]
        extra_for_a_sink(100),
        #[cfg(feature = "perfetto")]
        extra_for_a_sink(1000),
        by_hand("update_summary() every frame, a section of {}", ("summary", 1000), Some(Target::Ratio(2.0))),
        by_hand("update_summary() every 8th frame, a section of {}", ("rare-summary", 1000), Some(Target::Ratio(2.0))),
        by_hand("report() of {} sections, for each", ("report", 100), None),
        by_hand("report() of {} sections, for each", ("report", 1000), None),
        by_hand("report() of {} sections, for each", ("report", 10_000), None),
        alone("allocations in a warm frame of {} sections", ("allocations", 1000), Some(Target::AtMost(0.0))),
        #[cfg(feature = "overlay")]
        alone("overlay: a refresh at {} sections", ("overlay-refresh", 5000), None),
        #[cfg(feature = "overlay")]
        alone("overlay: the mean draw at 60 Hz, {} sections", ("overlay-draw", 50), Some(Target::AtMost(100_000.0))),
        #[cfg(feature = "overlay")]
        alone("overlay: the mean draw at 60 Hz, {} sections", ("overlay-draw", 5000), None),
        #[cfg(feature = "overlay")]
        versus("overlay: a refresh with {} single-shots / with 200", ("overlay-assets", 20_000), ("overlay-assets", 200), Some(Target::Ratio(2.0))),
        growth("a section of {} open in separate buffers", ("open-buffers", 10_000)),
        growth("a submit of {} pre-recorded buffers", ("prerecorded", 10_000)),
        growth("a section of {} short threads, no frame", ("short-threads", 16_000)),
    ]
}
