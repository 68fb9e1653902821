//! Whether time is charged to the section that did the work. A heavy section and a light one run
//! next to each other, in both orders.

use std::time::Duration;

use anyhow::Result;

use super::subject::{HEAVY, LONG, Subject, repeat};
use crate::doctor::finding::{Finding, Status};
use crate::doctor::rig::Work;

/// The share of the time that may be in the wrong place.
const MARGIN: f64 = 0.25;

/// The names of the first and the second section.
type Order = [&'static str; 2];
const ORDERS: [Order; 2] = [["heavy", "light"], ["light", "heavy"]];

pub fn between_dispatches(subject: &Subject<'_>) -> Result<Finding> {
    let pair = |lengths: [Duration; 2]| lengths.map(|length| subject.dispatch(length));
    with_and_without_isolation(subject, "Dispatches in a row", false, pair)
}

pub fn after_render_pass(subject: &Subject<'_>) -> Result<Finding> {
    let Some(draws) = subject.draws()? else {
        return Ok(cannot_draw());
    };
    let pair =
        |[first, second]: [Duration; 2]| [Work::Pass(draws.units(first)), subject.dispatch(second)];
    let device = &subject.rig.device;
    let is_lavapipe = device.loader.quirks(device.physical).is_lavapipe;
    with_and_without_isolation(
        subject,
        "A render pass and the dispatch after it",
        is_lavapipe,
        pair,
    )
}

pub fn inside_render_pass(subject: &Subject<'_>) -> Result<Finding> {
    let Some(draws) = subject.draws()? else {
        return Ok(cannot_draw());
    };
    let share = misplaced(subject, |names, lengths| {
        let units = lengths.map(|length| draws.units(length));
        vec![Work::SplitPass(names.into_iter().zip(units).collect())]
    })?;
    Ok(match share <= MARGIN {
        true => Status::Pass.finding(
            figure(share),
            "Sections inside a render pass each get their own time.",
        ),
        false => Status::Warn.finding(
            figure(share),
            "Times inside a render pass are wrong, and can't be isolated, so time whole passes.",
        ),
    })
}

fn cannot_draw() -> Finding {
    Status::Skipped.finding(
        "the queue can't draw",
        "There are no render passes to time.",
    )
}

/// `pair` gives two pieces of work that take about the given times.
fn with_and_without_isolation(
    subject: &Subject<'_>,
    neighbours: &str,
    is_cured_by_layer: bool,
    pair: impl Fn([Duration; 2]) -> [Work; 2],
) -> Result<Finding> {
    let measure = |isolated| {
        misplaced(subject, |names, lengths| {
            let section = |(name, work)| Work::section(name, isolated, vec![work]);
            names.into_iter().zip(pair(lengths)).map(section).collect()
        })
    };
    let plain = measure(false)?;
    if plain <= MARGIN {
        let meaning = format!("{neighbours} each get their own time.");
        return Ok(Status::Pass.finding(figure(plain), meaning));
    }
    let isolated = measure(true)?;
    let cure = match isolated <= MARGIN {
        true if is_cured_by_layer => "so isolate their sections; run does that by itself",
        true => "so isolate their sections, or use run --isolate",
        false => "even when isolated, so time them together",
    };
    Ok(Status::Warn.finding(
        format!(
            "{}, and {:.0}% if isolated",
            figure(plain),
            100.0 * isolated
        ),
        format!("{neighbours} get each other's time, {cure}."),
    ))
}

/// The share of the time that is in the wrong place, in the worse of the two orders. `sections`
/// gives two sections with these names, whose work takes about these times.
fn misplaced(
    subject: &Subject<'_>,
    sections: impl Fn(Order, [Duration; 2]) -> Vec<Work>,
) -> Result<f64> {
    let mut worst = 0.0_f64;
    for order in ORDERS {
        let with_heavy = |length| {
            let lengths = order.map(|name| length * u32::from(name == "heavy"));
            misplaced_in(subject, sections(order, lengths))
        };
        let share = with_heavy(2 * HEAVY)?;
        // Beside longer work, a busy machine's pauses count for less. A quirk stays as large.
        worst = worst.max(match share <= MARGIN {
            true => share,
            false => with_heavy(LONG)?,
        });
    }
    Ok(worst)
}

/// The share of the whole time that the light section gets, or that the heavy one misses.
fn misplaced_in(subject: &Subject<'_>, sections: Vec<Work>) -> Result<f64> {
    let both = [Work::section("both", true, sections)];
    let frames = repeat(3, || subject.rig.run(&both))?;
    // A pause could land in either section, and the quickest frame has had the fewest.
    let frame = frames.iter().min_by_key(|frame| frame.wall);
    let frame = frame.expect("there are frames");
    let whole = frame.gpu(&["both"])?;
    let share = |name| Some(frame.gpu(&["both", name]).ok()?.div_duration_f64(whole));
    Ok(match (share("light"), share("heavy")) {
        (Some(light), Some(heavy)) => light.max(1.0 - heavy).min(1.0),
        // A time that the library refused is as bad as a wrong one.
        _ => 1.0,
    })
}

fn figure(share: f64) -> String {
    format!("{:.0}% of the time is misplaced", 100.0 * share)
}
