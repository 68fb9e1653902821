//! Finds the sections that a budget's path means.

use ash_profiler::Report;
use indexmap::IndexMap;

use crate::row_names::{is_hash, is_size};
use crate::terminal::printable;
use crate::tree::{Node, nodes, path_text};

const ANY_DEPTH: &str = "**";

/// The sections and single-shots, by their [`loose`] paths.
pub struct Index<'a>(IndexMap<String, Vec<Node<'a>>>);

impl<'a> Index<'a> {
    pub fn new(report: &'a Report) -> Self {
        let mut index = IndexMap::<_, Vec<_>>::new();
        let all = [&report.sections, &report.single_shots].map(|roots| nodes(roots));
        for node in all.into_iter().flatten() {
            index.entry(loose(&node.path)).or_default().push(node);
        }
        Self(index)
    }

    pub fn has(&self, path: &[String]) -> bool {
        self.0.contains_key(&loose(path))
    }

    /// The nodes with exactly this path or, failing that, with the only path that looks like it, or
    /// else all that its wildcards fit.
    pub fn find(&self, path: &[String]) -> Result<Vec<&Node<'a>>, String> {
        let Some(alike) = self.0.get(&loose(path)) else {
            let found = Vec::from_iter(self.fitting(path));
            return if found.is_empty() {
                Err(self.miss(path))
            } else {
                Ok(found)
            };
        };
        let exact = Vec::from_iter(alike.iter().filter(|node| node.path == path));
        match alike.iter().find(|node| node.path != alike[0].path) {
            _ if !exact.is_empty() => Ok(exact),
            None => Ok(alike.iter().collect()),
            Some(other) => Err(format!(
                "this fits several sections; write '{}' or '{}'",
                shown(&alike[0]),
                shown(other)
            )),
        }
    }

    fn fitting(&self, path: &[String]) -> impl Iterator<Item = &Node<'a>> {
        let mut pattern = Vec::from_iter(path.iter().map(|name| name.trim()));
        let has_wildcard = pattern.iter().any(|name| name.contains('*'));
        if pattern.len() == 1 {
            pattern.insert(0, ANY_DEPTH);
        }
        let nodes = self.0.values().flatten();
        nodes.filter(move |node| has_wildcard && path_fits(&pattern, &node.path))
    }

    fn miss(&self, path: &[String]) -> String {
        // The nearest hash is no nearer than any other.
        let general = Vec::from_iter(
            path.iter()
                .map(|name| with_wildcards(name, |it| is_hash(it) || is_size(it))),
        );
        let (count, general) = (
            self.fitting(&general).count(),
            printable(&path_text(&general)),
        );
        match (count, self.nearest(path)) {
            (1.., _) => {
                format!("no such section; hashes and sizes change, and '{general}' fits {count}")
            }
            (_, Some(node)) => format!("no such section; the nearest is '{}'", shown(node)),
            (_, None) => "the run has no sections".to_owned(),
        }
    }

    /// People mistype a path, or leave out its first names.
    fn nearest(&self, path: &[String]) -> Option<&Node<'a>> {
        let typed = loose(path).to_lowercase();
        let distance = |names: &[&str]| strsim::levenshtein(&typed, &loose(names).to_lowercase());
        self.0.values().flatten().min_by_key(|node| {
            let last_names = &node.path[node.path.len().saturating_sub(path.len())..];
            let whole = distance(&node.path);
            (distance(last_names).min(whole), whole, &node.path)
        })
    }
}

/// A path without what people leave out or add: escapes, and spaces around its names.
fn loose(path: &[impl AsRef<str>]) -> String {
    let pieces = path.iter().flat_map(|name| name.as_ref().split('/'));
    Vec::from_iter(pieces.map(str::trim)).join("/")
}

fn shown(node: &Node<'_>) -> String {
    printable(&path_text(&node.path))
}

pub fn with_wildcards(name: &str, is_replaced: fn(&str) -> bool) -> String {
    let word = |word| match is_replaced(word) {
        true if is_hash(word) => "#*",
        true => "*",
        false => word,
    };
    Vec::from_iter(name.split(' ').map(word)).join(" ")
}

fn path_fits(pattern: &[&str], path: &[&str]) -> bool {
    // For each number of the path's first names, whether the pattern so far fits those.
    let mut fits = vec![false; path.len() + 1];
    fits[0] = true;
    for &part in pattern {
        if part == ANY_DEPTH {
            (1..fits.len()).for_each(|end| fits[end] |= fits[end - 1]);
        } else {
            for (place, name) in path.iter().enumerate().rev() {
                fits[place + 1] = fits[place] && name_fits(part, name.trim());
            }
            fits[0] = false;
        }
    }
    fits[path.len()]
}

fn name_fits(pattern: &str, name: &str) -> bool {
    let mut pieces = pattern.split('*');
    let rest = pieces.next().and_then(|first| name.strip_prefix(first));
    let Some(last) = pieces.next_back() else {
        return rest == Some("");
    };
    let rest =
        rest.and_then(|rest| pieces.try_fold(rest, |rest, piece| Some(rest.split_once(piece)?.1)));
    rest.is_some_and(|rest| rest.ends_with(last))
}
