//! A comparison gets pasted into pull requests, so it holds no arguments, variables or paths.

use super::runs::SIDES;
/// The names that the user has `chosen`, or else the `programs`' own.
pub fn titles(programs: [String; 2], chosen: Vec<String>) -> [String; 2] {
    match <[String; 2]>::try_from(chosen) {
        Ok(chosen) => chosen,
        Err(_) if programs[0] != programs[1] => programs,
        Err(_) => [0, 1].map(|side| format!("{} ({})", programs[side], SIDES[side])),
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
