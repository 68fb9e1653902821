//! One frame's timeline, as the script gets it.

use std::ops::Range;

use indexmap::IndexSet;
use serde::{Serialize, Serializer};

use super::clocks::Clocks;
use super::fitting::short;
use super::survey::FrameTimes;

#[derive(Serialize)]
pub struct Timeline {
    #[serde(flatten)]
    pub times: FrameTimes,
    /// Where the frame's own time lies on the axis.
    pub start: u64,
    pub end: u64,
    pub clocks: Clocks,
    /// The part of the interval that the library's own read-back took.
    pub reading: u64,
    /// Why some of its calls have no bar.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub loss: Option<&'static str>,
    pub tracks: Vec<Track>,
    /// Parents first.
    pub bars: Vec<Bar>,
    pub left_out: usize,
    #[serde(skip)]
    pub labels: IndexSet<Label>,
}

#[derive(Clone, PartialEq, Eq, Hash, Serialize)]
pub struct Track {
    pub side: &'static str,
    pub name: String,
    /// A thread's CPU time outside waits.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub work: Option<u64>,
    /// Tells apart those with one name.
    pub id: u32,
}

impl Track {
    pub fn new(side: &'static str, name: &str, id: u32) -> Self {
        let name = short(name);
        Self {
            side,
            name,
            work: None,
            id,
        }
    }
}

#[derive(Clone, PartialEq, Eq, Hash, Serialize)]
pub struct Label {
    pub kind: &'static str,
    /// An index into the table of sections.
    pub row: Option<usize>,
    /// A row has its own.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub color: Option<[u8; 3]>,
}

impl Label {
    pub fn named(kind: &'static str, name: &str) -> Self {
        let name = Some(short(name));
        Self {
            kind,
            row: None,
            name,
            color: None,
        }
    }
}

#[derive(Clone)]
pub struct Bar {
    pub label: usize,
    pub track: usize,
    pub parent: Option<usize>,
    pub time: Range<i64>,
    /// For a submit, the time from its start to that of its work. For a compile, its whole length.
    /// For earlier work, its frame.
    pub more: Option<u64>,
}

impl Serialize for Bar {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let parent = self.parent.map_or(-1, |it| it as i64);
        let length = self.time.end.saturating_sub(self.time.start);
        let numbers = [
            self.label as i64,
            self.track as i64,
            parent,
            self.time.start,
            length,
        ];
        out.collect_seq(numbers.into_iter().chain(self.more.map(signed)))
    }
}

pub fn signed(time: u64) -> i64 {
    time.try_into().unwrap_or(i64::MAX)
}
