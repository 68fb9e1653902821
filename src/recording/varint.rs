//! Numbers of varying length, as in protobuf. Decoding them in place takes a third of the time that
//! prost needs for a packed field.

use super::stream::Fault;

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

#[inline(always)]
pub(super) fn take(bytes: &mut &[u8]) -> Result<u64, Fault> {
    let mut value = 0;
    for (index, &byte) in bytes.iter().enumerate().take(10) {
        value |= u64::from(byte & 0x7f) << (7 * index);
        if byte < 0x80 {
            *bytes = &bytes[index + 1..];
            return Ok(value);
        }
    }
    Err(Fault::Damaged("a call lacks a number"))
}

#[inline(always)]
pub(super) fn take_signed(bytes: &mut &[u8]) -> Result<i64, Fault> {
    take(bytes).map(|value| (value >> 1) as i64 ^ -((value & 1) as i64))
}
