//! Something that the user says of a run, such as its commit or its scene.

use std::str::FromStr;

const MAX_BYTES: usize = 1024;

#[derive(Clone, Debug, PartialEq)]
pub struct Tag {
    pub key: String,
    pub value: String,
}

impl Tag {
    /// All of a run's tags must fit in one environment variable.
    pub const MOST: usize = 32;
}

impl FromStr for Tag {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text.split_once('=') {
            _ if text.len() > MAX_BYTES => Err("a tag has up to 1,024 bytes; shorten it"),
            None | Some(("", _)) => Err("write it as KEY=VALUE, such as scene=harbour"),
            Some((key, value)) => Ok(Self {
                key: key.into(),
                value: value.into(),
            }),
        }
    }
}
