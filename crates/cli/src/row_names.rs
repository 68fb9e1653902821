//! The parts of the names that the layer gives to rows.

const KINDS: [&str; 9] = [
    "pass", "subpass", "dispatch", "draw", "trace", "copy", "blit", "clear", "resolve",
];

/// The first word, if it says what Vulkan did.
pub fn kind(name: &str) -> Option<&str> {
    name.split(' ').next().filter(|word| KINDS.contains(word))
}

pub fn without_sizes(name: &str) -> String {
    without(name, is_size)
}

pub fn without_hash(name: &str) -> String {
    without(name, is_hash)
}

fn without(name: &str, is_dropped: fn(&str) -> bool) -> String {
    Vec::from_iter(name.split(' ').filter(|word| !is_dropped(word))).join(" ")
}

/// As `512x512` is, and `4x` for samples.
pub fn is_size(word: &str) -> bool {
    let word = word.trim_matches([',', '(', ')']);
    let is_part = |it: u8| it.is_ascii_digit() || it == b'x';
    word.len() > 1 && word.contains('x') && word.bytes().all(is_part)
}

/// Six digits of a hash of shader code.
pub fn is_hash(word: &str) -> bool {
    let digits = word.strip_prefix('#').unwrap_or_default();
    digits.len() == 6 && digits.bytes().all(|it| it.is_ascii_hexdigit())
}
