//! Numbers of varying length, as in protobuf. Reading a recording is mostly decoding these, and
//! prost is too slow at it.

pub(super) fn push(out: &mut Vec<u8>, mut value: u64) {
    while value >= 0x80 {
        out.push(value as u8 | 0x80);
        value >>= 7;
    }
    out.push(value as u8);
}

pub(super) fn push_signed(out: &mut Vec<u8>, value: i64) {
    push(out, ((value << 1) ^ (value >> 63)) as u64);
}

/// For numbers that nearly always have one byte.
#[inline(always)]
pub(super) fn take_small(bytes: &mut &[u8]) -> Option<u64> {
    match **bytes {
        [byte @ ..0x80, ref rest @ ..] => {
            *bytes = rest;
            Some(byte.into())
        }
        _ => take(bytes),
    }
}

/// Up to four bytes take no branch on the length, which noisy times would make hard to predict.
#[inline(always)]
pub(super) fn take(bytes: &mut &[u8]) -> Option<u64> {
    let word = bytes
        .first_chunk()
        .map_or(u32::MAX, |&it| u32::from_le_bytes(it));
    let last_bytes = !word & 0x8080_8080;
    let (value, length) = if last_bytes == 0 {
        long(bytes)?
    } else {
        let word = word & (last_bytes ^ (last_bytes - 1));
        let pairs = (word & 0x007f_007f) | ((word & 0x7f00_7f00) >> 1);
        let value = (pairs & 0x3fff) | ((pairs >> 16) << 14);
        (value.into(), last_bytes.trailing_zeros() as usize / 8 + 1)
    };
    *bytes = bytes.get(length..)?;
    Some(value)
}

/// The value and its length.
#[cold]
fn long(bytes: &[u8]) -> Option<(u64, usize)> {
    let length = 1 + bytes.iter().take(10).position(|&byte| byte < 0x80)?;
    let digits = bytes[..length].iter().rev();
    Some((
        digits.fold(0, |value, byte| value << 7 | u64::from(byte & 0x7f)),
        length,
    ))
}

#[inline(always)]
pub(super) fn signed(zigzag: u64) -> i64 {
    (zigzag >> 1) as i64 ^ -((zigzag & 1) as i64)
}
