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
    chosen.unwrap_or_else(|| PALETTE[NameScan::of(name.as_bytes()).palette_index()])
}

/// What a section needs to know of its name. Every section pays for this, so it is one pass that
/// takes eight bytes at a time.
#[derive(Clone, Copy)]
pub struct NameScan {
    /// It is our own because a name must keep its colour across runs, platforms and versions.
    pub hash: u32,
    pub has_nul: bool,
}

impl NameScan {
    pub fn of(name: &[u8]) -> Self {
        Self::scan::<false>(name, &mut [])
    }

    /// Also copies the name, without a call of `memcpy`. `copy` is as long as it is.
    #[inline(always)]
    pub fn of_copied(name: &[u8], copy: &mut [u8]) -> Self {
        Self::scan::<true>(name, copy)
    }

    #[inline(always)]
    fn scan<const COPIES: bool>(name: &[u8], copy: &mut [u8]) -> Self {
        let (mut hash, mut zero_bytes) = (name.len() as u64, 0);
        let mut take = |word: u64| {
            hash = (hash.rotate_left(29) ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15);
            zero_bytes |= word.wrapping_sub(0x0101_0101_0101_0101) & !word;
        };
        // The last piece may overlap the one before it. A short name is padded with ones.
        match name.len() {
            length @ 9..=16 => {
                take(u64::from_le_bytes(piece::<8, COPIES>(name, 0, copy)));
                take(u64::from_le_bytes(piece::<8, COPIES>(
                    name,
                    length - 8,
                    copy,
                )));
            }
            length @ 8.. => {
                for start in (0..length).step_by(8) {
                    take(u64::from_le_bytes(piece::<8, COPIES>(
                        name,
                        start.min(length - 8),
                        copy,
                    )));
                }
            }
            length @ 4.. => {
                let first = u32::from_be_bytes(piece::<4, COPIES>(name, 0, copy));
                let last = u32::from_be_bytes(piece::<4, COPIES>(name, length - 4, copy));
                take((u64::MAX << 32 | u64::from(first)) << (8 * (length - 4)) | u64::from(last));
            }
            length => take((0..length).fold(u64::MAX, |word, start| {
                word << 8 | u64::from(piece::<1, COPIES>(name, start, copy)[0])
            })),
        }
        Self {
            hash: ((hash ^ hash >> 32).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32) as u32,
            has_nul: zero_bytes & 0x8080_8080_8080_8080 != 0,
        }
    }

    #[inline(always)]
    pub fn palette_index(self) -> usize {
        ((u64::from(self.hash) * PALETTE.len() as u64) >> 32) as usize
    }
}

#[inline(always)]
fn piece<const N: usize, const COPIES: bool>(
    name: &[u8],
    start: usize,
    copy: &mut [u8],
) -> [u8; N] {
    let mut piece = [0; N];
    piece.copy_from_slice(&name[start..][..N]);
    if COPIES {
        copy[start..][..N].copy_from_slice(&piece);
    }
    piece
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
            assert!(!NameScan::of(String::from_iter(&clean).as_bytes()).has_nul);
            for position in 0..length {
                let mut name = clean.clone();
                name[position] = '\0';
                assert!(
                    NameScan::of(String::from_iter(&name).as_bytes()).has_nul,
                    "{name:?}"
                );
            }
        }
    }

    /// The plain form of the hash, which every release has had.
    fn hash_of(name: &[u8]) -> u32 {
        let mut words: Vec<_> = (0..name.len().saturating_sub(8))
            .step_by(8)
            .map(|start| u64::from_le_bytes(*name[start..].first_chunk().unwrap()))
            .collect();
        let padded = || (name.iter()).fold(u64::MAX, |word, &byte| word << 8 | u64::from(byte));
        words.push(
            name.last_chunk()
                .map_or_else(padded, |&it| u64::from_le_bytes(it)),
        );
        let mix = |word: u64| word.wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let hash = (words.iter()).fold(name.len() as u64, |hash, word| {
            mix(hash.rotate_left(29) ^ word)
        });
        (mix(hash ^ hash >> 32) >> 32) as u32
    }

    #[test]
    fn a_name_of_any_length_is_copied_whole_and_keeps_its_colour() {
        let mut random = fastrand::Rng::with_seed(1);
        for length in 0..40 {
            let name: Vec<u8> = (0..length).map(|_| random.u8(1..)).collect();
            let mut copy = vec![0; length];
            assert_eq!(NameScan::of_copied(&name, &mut copy).hash, hash_of(&name));
            assert_eq!((NameScan::of(&name).hash, copy), (hash_of(&name), name));
        }
    }

    #[test]
    fn numbered_names_spread_over_the_whole_palette() {
        for stem in ["", "pass ", "shadow cascade number "] {
            let mut uses = [0; PALETTE.len()];
            for number in 0..1200 {
                uses[NameScan::of(format!("{stem}{number}").as_bytes()).palette_index()] += 1;
            }
            assert!(
                uses.iter().all(|count| (60..140).contains(count)),
                "{uses:?}"
            );
        }
    }
}
