//! Whether time is charged to the section that did the work. A heavy section and a light one run
//! next to each other, in both orders.

use anyhow::Result;

use super::{HEAVY, Subject, median, repeat};
use crate::doctor::finding::{Finding, Status};
use crate::doctor::rig::Work;

/// The share of the time that may be in the wrong place.
const MARGIN: f64 = 0.2;

pub fn between_dispatches(subject: &Subject<'_>) -> Result<Finding> {
    let (heavy, light) = (subject.dispatch(HEAVY), Work::Dispatch(0));
    let orders = [
        [("heavy", heavy.clone()), ("light", light.clone())],
        [("light", light), ("heavy", heavy)],
    ];
    let good = "Dispatches in a row each get their own time.";
    with_and_without_isolation(subject, &orders, good, "Dispatches in a row")
}

pub fn after_render_pass(subject: &Subject<'_>) -> Result<Finding> {
    let Some(draws) = subject.draws()? else {
        return Ok(cannot_draw());
    };
    let (pass, dispatch) = (Work::Pass(draws.units(HEAVY)), subject.dispatch(HEAVY));
    let orders = [
        [("heavy", pass), ("light", Work::Dispatch(0))],
        [("light", Work::Pass(0)), ("heavy", dispatch)],
    ];
    let good = "A render pass and the dispatch after it each get their own time.";
    let neighbours = "A render pass and the dispatch after it";
    with_and_without_isolation(subject, &orders, good, neighbours)
}

pub fn inside_render_pass(subject: &Subject<'_>) -> Result<Finding> {
    let Some(draws) = subject.draws()? else {
        return Ok(cannot_draw());
    };
    let (heavy, light) = (("heavy", draws.units(HEAVY)), ("light", 0));
    let orders = [[heavy, light], [light, heavy]];
    let share = misplaced(subject, orders.map(|it| vec![Work::SplitPass(it.into())]))?;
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

fn with_and_without_isolation(
    subject: &Subject<'_>,
    orders: &[[(&str, Work); 2]; 2],
    good: &str,
    neighbours: &str,
) -> Result<Finding> {
    let measure = |isolated| {
        let section = |(name, work)| Work::section(name, isolated, vec![work]);
        misplaced(subject, orders.clone().map(|it| it.map(section).into()))
    };
    let plain = measure(false)?;
    if plain <= MARGIN {
        return Ok(Status::Pass.finding(figure(plain), good));
    }
    let isolated = measure(true)?;
    let cure = match isolated <= MARGIN {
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

/// The usual share of the whole time that the light section gets or the heavy one misses, in the
/// worse of the two orders.
fn misplaced(subject: &Subject<'_>, orders: [Vec<Work>; 2]) -> Result<f64> {
    let mut worst = 0.0_f64;
    for order in orders {
        let both = [Work::section("both", true, order)];
        let shares = repeat(5, || {
            let frame = subject.rig.run(&both)?;
            let whole = frame.gpu(&["both"])?;
            let share = |name| Some(frame.gpu(&["both", name]).ok()?.div_duration_f64(whole));
            // A time that the library refused is as bad as a wrong one.
            let shares = share("light").zip(share("heavy"));
            Ok(shares.map_or(1.0, |(light, heavy)| light.max(1.0 - heavy).min(1.0)))
        })?;
        worst = worst.max(median(shares));
    }
    Ok(worst)
}

fn figure(share: f64) -> String {
    format!("{:.0}% of the time is misplaced", 100.0 * share)
}
