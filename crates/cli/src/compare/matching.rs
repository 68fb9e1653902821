//! Which of the old siblings is which of the new.

use std::collections::{HashMap, HashSet};

use super::runs::{Identity, Place};

/// Gives pairs of indices. A section that was added or removed has only one.
///
/// An edited shader gets a new hash. So siblings that differ only in that are matched by their
/// place, unless that would be a guess.
pub fn match_siblings(old: &[&Identity], new: &[&Identity]) -> Vec<[Option<usize>; 2]> {
    let in_new: HashMap<_, _> = new.iter().copied().zip(0..).collect();
    let mut partners = Vec::from_iter(old.iter().map(|it| in_new.get(it).copied()));
    let common = HashSet::from_iter(old.iter().copied().filter(|it| in_new.contains_key(it)));

    let candidates = by_place(new, &common);
    for (place, edited) in by_place(old, &common) {
        if let Some(others) = candidates.get(&place).filter(|it| it.len() == edited.len()) {
            for (&index, &other) in edited.iter().zip(others) {
                partners[index] = Some(other);
            }
        }
    }

    let taken: HashSet<_> = partners.iter().flatten().copied().collect();
    let added = (0..new.len()).filter(|index| !taken.contains(index));
    let kept_or_removed = (0..).zip(partners).map(|(old, new)| [Some(old), new]);
    (kept_or_removed.chain(added.map(|new| [None, Some(new)]))).collect()
}

/// The siblings with a hash that the other side lacks, by the last common sibling before them, the
/// rest of their name, and their queue.
fn by_place<'a>(
    siblings: &[&'a Identity],
    common: &HashSet<&Identity>,
) -> HashMap<(Option<&'a Identity>, &'a str, &'a Place), Vec<usize>> {
    let (mut groups, mut after) = (HashMap::<_, Vec<_>>::new(), None);
    for (index, &sibling) in siblings.iter().enumerate() {
        if common.contains(sibling) {
            after = Some(sibling);
        } else if let Some(stem) = without_hash(&sibling.name) {
            let place = (after, stem, &sibling.place);
            groups.entry(place).or_default().push(index);
        }
    }
    groups
}

/// The layer ends the name of a nameless pipeline with six digits of its code's hash.
fn without_hash(name: &str) -> Option<&str> {
    let (stem, hash) = name.rsplit_once(" #")?;
    (hash.len() == 6 && hash.bytes().all(|it| it.is_ascii_hexdigit())).then_some(stem)
}
