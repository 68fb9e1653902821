//! Which of the old siblings is which of the new.

use std::collections::{HashMap, HashSet};
use std::hash::Hash;

use ash_profiler_core::model::Subject;

use super::runs::Identity;
use crate::row_names::{kind, without_hash, without_sizes};

pub struct Sibling<'a> {
    pub index: usize,
    pub identity: &'a Identity,
    pub subject: Option<&'a Subject>,
    pub children: Vec<&'a Identity>,
}

pub struct Pair {
    /// A section that was added or removed has only one.
    pub nodes: [Option<usize>; 2],
    pub is_guess: bool,
}

/// It goes from what is sure to what is likely. Siblings that are alike are paired in their order,
/// and only if both sides have as many.
pub fn match_siblings(old: &[Sibling<'_>], new: &[Sibling<'_>]) -> Vec<Pair> {
    let mut pairing = Pairing {
        sides: [old, new],
        partners: [vec![None; old.len()], vec![None; new.len()]],
        guesses: HashSet::new(),
    };
    // This comes before equal names, as half of a doubled size is the old whole one.
    pairing.pair_by(Rule::Resized, |it, _| {
        Some(without_sizes(&it.identity.name))
    });
    pairing.pair_by(Rule::Sure, |it, _| Some(&it.identity.name));
    // The same code has another name, format or constants.
    pairing.pair_by(Rule::Sure, |it, _| {
        Some((kind(&it.identity.name), it.subject?.hash.as_ref()?))
    });
    pairing.pair_by(Rule::Likely, |it, _| Some(without_sizes(&it.identity.name)));
    pairing.pair_by(Rule::Sure, |it, after| {
        Some((after, without_hash(&it.identity.name)))
    });
    pairing.pair_by(Rule::Guess, |it, after| {
        Some((after, without_sizes(&without_hash(&it.identity.name))))
    });
    pairing.pair_by(Rule::Guess, |it, _| Some(without_sizes(&it.subject?.name)));
    pairing.pair_by(Rule::Guess, |it, _| {
        let is_telling = |child: &&Identity| kind(&child.name) != Some(&child.name);
        it.children.iter().any(is_telling).then_some(&it.children)
    });
    pairing.pair_by(Rule::Guess, |it, after| {
        Some((after, kind(&it.identity.name)?))
    });
    pairing.pair_by(Rule::Guess, |_, _| {
        (old.len() == 1 && new.len() == 1).then_some(())
    });

    let [of_old, of_new] = &pairing.partners;
    let kept_or_removed = (0..).zip(of_old).map(|(place, partner)| Pair {
        nodes: [Some(old[place].index), partner.map(|it| new[it].index)],
        is_guess: pairing.guesses.contains(&place),
    });
    let added = new
        .iter()
        .zip(of_new)
        .filter(|(_, partner)| partner.is_none());
    let added = added.map(|(sibling, _)| Pair {
        nodes: [None, Some(sibling.index)],
        is_guess: false,
    });
    kept_or_removed.chain(added).collect()
}

#[derive(Clone, Copy, PartialEq)]
enum Rule {
    /// Sure, but only for a group in which some name is new.
    Resized,
    Sure,
    Guess,
    /// A guess even if one side has more, whose last ones are then left over.
    Likely,
}

struct Pairing<'a, 'b> {
    sides: [&'a [Sibling<'b>]; 2],
    /// For each sibling of each side, its partner's place on the other.
    partners: [Vec<Option<usize>>; 2],
    /// By their places on the old side.
    guesses: HashSet<usize>,
}

impl<'a, 'b> Pairing<'a, 'b> {
    /// Pairs the single ones that have the same key and queue. `key` is also told which pair comes
    /// last before the sibling.
    fn pair_by<K: Eq + Hash>(
        &mut self,
        rule: Rule,
        key: impl Fn(&'a Sibling<'b>, Option<usize>) -> Option<K>,
    ) {
        let mut groups = HashMap::<_, [Vec<usize>; 2]>::new();
        for side in [0, 1] {
            let mut after = None;
            for (place, sibling) in self.sides[side].iter().enumerate() {
                if let Some(partner) = self.partners[side][place] {
                    after = Some([place, partner][side]);
                } else if let Some(key) = key(sibling, after) {
                    groups.entry((key, &sibling.identity.place)).or_default()[side].push(place);
                }
            }
        }
        for [old, new] in groups.into_values() {
            let names = |side: usize, places: &[usize]| -> HashSet<_> {
                places
                    .iter()
                    .map(|&it| self.sides[side][it].identity)
                    .collect()
            };
            let is_uneven = old.len() != new.len() && rule != Rule::Likely;
            if is_uneven || (rule == Rule::Resized && names(0, &old) == names(1, &new)) {
                continue;
            }
            for (&old, &new) in old.iter().zip(&new) {
                (self.partners[0][old], self.partners[1][new]) = (Some(new), Some(old));
                if matches!(rule, Rule::Guess | Rule::Likely) {
                    self.guesses.insert(old);
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// For each old name: the place of its partner, with `?` after a guess, or `-`.
    fn partners(old: &[&str], new: &[&str]) -> String {
        let identities = [old, new].map(|names| {
            Vec::from_iter(names.iter().map(|&name| Identity {
                name: name.into(),
                ..Identity::default()
            }))
        });
        let [old, new] = identities.each_ref().map(|side| {
            Vec::from_iter(side.iter().enumerate().map(|(index, identity)| Sibling {
                index,
                identity,
                subject: None,
                children: Vec::new(),
            }))
        });
        let pairs = match_siblings(&old, &new).into_iter().take(old.len());
        let words = pairs.map(|pair| match pair.nodes[1] {
            Some(place) => format!("{place}{}", if pair.is_guess { "?" } else { "" }),
            None => "-".into(),
        });
        Vec::from_iter(words).join(" ")
    }

    #[test]
    fn passes_are_followed_through_a_change_of_size_even_onto_each_others_names() {
        let old = ["pass 512x512 D16", "pass 320x240 RGBA", "pass 160x120 RGBA"];
        let new = [
            "pass 2048x2048 D16",
            "pass 640x480 RGBA",
            "pass 320x240 RGBA",
        ];
        assert_eq!(partners(&old, &new), "0 1 2");
        assert_eq!(partners(&old, &[old[2], old[0], old[1]]), "1 2 0");
        assert_eq!(
            partners(&old[..2], &[new[0], new[1], "pass 8x8 RGBA"]),
            "0 1?"
        );
    }

    #[test]
    fn another_format_or_name_in_the_same_place_is_a_guess() {
        let old = ["pass 8x8 D16", "sky", "dispatch naive", "mist"];
        let new = ["pass 8x8 D32", "sky", "dispatch tiled", "fog"];
        assert_eq!(partners(&old, &new), "0? 1 2? -");
        assert_eq!(partners(&["naive"], &["tiled"]), "0?");
        assert_eq!(partners(&["cascade 0", "a"], &["cascade 1", "a"]), "- 1");
    }
}
