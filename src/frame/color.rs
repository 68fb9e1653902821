//! A stable colour for each name.

/// From the schemes of Okabe and Ito and of Paul Tol, which are made for colour-blind readers.
pub(crate) const PALETTE: [[u8; 3]; 12] = [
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

pub(crate) fn color_of(name: &str, chosen: Option<[u8; 3]>) -> [u8; 3] {
    chosen.unwrap_or_else(|| PALETTE[palette_index(name)])
}

/// The hash is our own because a name must keep its colour across runs, platforms and versions.
#[inline]
pub(crate) fn palette_index(name: &str) -> usize {
    let mix =
        |hash: u64, word: u64| (hash.rotate_left(29) ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let bytes = name.as_bytes();
    let (words, _) = bytes.as_chunks::<8>();
    let tail = match bytes.last_chunk::<8>() {
        Some(last) => u64::from_le_bytes(*last),
        None => bytes
            .iter()
            .fold(0, |word, &byte| word << 8 | u64::from(byte)),
    };
    let body = words.iter().fold(bytes.len() as u64, |hash, word| {
        mix(hash, u64::from_le_bytes(*word))
    });
    let hash = mix(mix(body, tail), 0);
    (((hash >> 32) * PALETTE.len() as u64) >> 32) as usize
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbered_names_spread_over_the_whole_palette() {
        for stem in ["", "pass ", "shadow cascade number "] {
            let mut uses = [0; PALETTE.len()];
            for number in 0..1200 {
                uses[palette_index(&format!("{stem}{number}"))] += 1;
            }
            assert!(
                uses.iter().all(|count| (60..140).contains(count)),
                "{uses:?}"
            );
        }
    }
}
