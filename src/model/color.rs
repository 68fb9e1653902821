//! A stable colour for each name.

/// From the schemes of Okabe and Ito and of Paul Tol, which are made for colour-blind readers.
pub const PALETTE: [[u8; 3]; 12] = [
    [0xe6, 0x9f, 0x00],
    [0x56, 0xb4, 0xe9],
    [0x00, 0x9e, 0x73],
    [0xf0, 0xe4, 0x42],
    [0x00, 0x72, 0xb2],
    [0xd5, 0x5e, 0x00],
    [0xcc, 0x79, 0xa7],
    [0x44, 0xbb, 0x99],
    [0xff, 0xaa, 0xbb],
    [0xaa, 0x44, 0x99],
    [0x99, 0x99, 0x33],
    [0x99, 0xdd, 0xff],
];

pub fn color_of(name: &str, chosen: Option<[u8; 3]>) -> [u8; 3] {
    chosen.unwrap_or_else(|| PALETTE[NameScan::of(name).palette_index])
}

/// What a label needs to know of a name. Every section pays for this, so it is one pass that takes
/// eight bytes at a time.
pub struct NameScan {
    /// The hash is our own because a name must keep its colour across runs, platforms and versions.
    pub palette_index: usize,
    pub has_nul: bool,
}

impl NameScan {
    #[inline(always)]
    pub fn of(name: &str) -> Self {
        let (mut hash, mut zero_bytes) = (name.len() as u64, 0);
        let mut take = |word: u64| {
            hash = (hash.rotate_left(29) ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15);
            zero_bytes |= word.wrapping_sub(0x0101_0101_0101_0101) & !word;
        };
        let mut rest = name.as_bytes();
        // The last word may overlap the one before it. A short name is padded with ones.
        let last = match rest.last_chunk() {
            Some(&last) => u64::from_le_bytes(last),
            None => rest
                .iter()
                .fold(u64::MAX, |word, &byte| word << 8 | u64::from(byte)),
        };
        if let (9..=16, Some(&first)) = (rest.len(), rest.first_chunk()) {
            // The same as the loop below, for the usual length.
            take(u64::from_le_bytes(first));
        } else {
            while let Some((&word, more @ [_, ..])) = rest.split_first_chunk() {
                take(u64::from_le_bytes(word));
                rest = more;
            }
        }
        take(last);
        let mixed = (hash ^ hash >> 32).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32;
        Self {
            palette_index: ((mixed * PALETTE.len() as u64) >> 32) as usize,
            has_nul: zero_bytes & 0x8080_8080_8080_8080 != 0,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_nul_is_found_at_every_position_and_nowhere_else() {
        for length in 0..30 {
            let clean: Vec<char> = (0..length)
                .map(|index| ['\u{1}', '\u{80}', 'x'][index % 3])
                .collect();
            assert!(!NameScan::of(&String::from_iter(&clean)).has_nul);
            for position in 0..length {
                let mut name = clean.clone();
                name[position] = '\0';
                assert!(NameScan::of(&String::from_iter(&name)).has_nul, "{name:?}");
            }
        }
    }

    #[test]
    fn numbered_names_spread_over_the_whole_palette() {
        for stem in ["", "pass ", "shadow cascade number "] {
            let mut uses = [0; PALETTE.len()];
            for number in 0..1200 {
                uses[NameScan::of(&format!("{stem}{number}")).palette_index] += 1;
            }
            assert!(
                uses.iter().all(|count| (60..140).contains(count)),
                "{uses:?}"
            );
        }
    }
}
