//! A comparison gets pasted into pull requests, so it holds no arguments, variables or paths.

use super::runs::SIDES;

/// What messages call one of `count` sides.
pub fn side_name(side: usize, count: usize) -> String {
    match (count, side + 1) {
        (2, _) => SIDES[side].into(),
        (_, number) => format!("#{number}"),
    }
}

/// The names that the user has `chosen`, or else the `programs`' own.
pub fn titles(programs: &[String], chosen: Vec<String>) -> Vec<String> {
    let title = |(side, program): (usize, &String)| match programs
        .iter()
        .filter(|other| *other == program)
        .count()
    {
        1 => program.clone(),
        _ => format!("{program} ({})", side_name(side, programs.len())),
    };
    match chosen.is_empty() {
        true => programs.iter().enumerate().map(title).collect(),
        false => chosen,
    }
}

/// The layer puts quotes around each path and each variable's value in its warnings.
pub fn without_quoted(warning: &str) -> String {
    match warning.find('"').zip(warning.rfind('"')) {
        Some((first, last)) if first < last => {
            format!("{}...{}", &warning[..first], &warning[last + 1..])
        }
        _ => warning.to_owned(),
    }
}
