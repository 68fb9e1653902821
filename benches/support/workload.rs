//! The frames that every contestant records: trees three deep or flat, with names of 16 bytes.

use std::ffi::CString;

pub struct Name {
    pub text: String,
    /// For the baseline, which would use literals.
    pub c_text: CString,
}

/// Ten sections: one at the top, with three children that have two each.
pub struct Group {
    pub name: Name,
    pub children: [(Name, [Name; 2]); 3],
}

fn name(number: usize) -> Name {
    let text = format!("render pass {:04}", number % 10_000);
    Name {
        c_text: CString::new(text.as_str()).expect("it has no NUL"),
        text,
    }
}

fn group(index: usize) -> Group {
    let first = 10 * index;
    let child = |number: usize| (name(number), [name(number + 1), name(number + 2)]);
    Group {
        name: name(first),
        children: [1, 4, 7].map(|offset| child(first + offset)),
    }
}

pub fn steady_tree(sections: usize) -> Vec<Group> {
    (0..sections / 10).map(group).collect()
}

/// Trees to take in turn. Each leaves out another fifth of the paths, and has its own order at
/// every level.
pub fn changing_trees(sections: usize) -> Vec<Vec<Group>> {
    let mut random = fastrand::Rng::with_seed(1);
    let tree = |_| {
        let mut groups = steady_tree(sections * 5 / 4);
        random.shuffle(&mut groups);
        groups.truncate(sections / 10);
        for group in &mut groups {
            random.shuffle(&mut group.children);
            group
                .children
                .iter_mut()
                .for_each(|(_, leaves)| random.shuffle(leaves));
        }
        groups
    };
    (0..8).map(tree).collect()
}

/// Every section is an outermost one.
pub fn flat_tree(sections: usize) -> Vec<Name> {
    (0..sections).map(name).collect()
}

/// A way to time a section.
pub trait Timer {
    fn time(&mut self, name: &Name, inside: impl FnOnce(&mut Self));
}

/// The sections of a frame.
pub trait Workload {
    fn record(&self, timer: &mut impl Timer);
}

impl Workload for [Name] {
    #[inline]
    fn record(&self, timer: &mut impl Timer) {
        self.iter().for_each(|leaf| timer.time(leaf, |_| {}));
    }
}

impl Workload for [Group] {
    #[inline]
    fn record(&self, timer: &mut impl Timer) {
        for group in self {
            timer.time(&group.name, |timer| {
                for (name, leaves) in &group.children {
                    timer.time(name, |timer| leaves.record(timer));
                }
            });
        }
    }
}
