//! Every figure of every frame, from which the script adds up a range. Where they don't fit,
//! neighbouring frames are merged into blocks, which keep sums and maxima exact.

use serde::Serialize;

/// What it holds in memory before it merges.
const MOST_CELLS: usize = 1_000_000;
/// Roughly what a column takes of the page beside its values.
const COLUMN_BYTES: usize = 50;
/// The column that has a 1 for each frame.
pub const FRAMES: usize = 0;

pub struct Ledger {
    columns: Vec<Column>,
    blocks: Blocks,
    cells: usize,
}

/// Frames are in one block if their numbers differ only in their `shift` lowest bits, and no edge
/// is between them.
struct Blocks {
    shift: u32,
    edges: Vec<u64>,
}

impl Blocks {
    fn start_of(&self, frame: u64) -> u64 {
        let edges = &self.edges[..self.edges.partition_point(|&edge| edge <= frame)];
        (frame >> self.shift << self.shift).max(edges.last().copied().unwrap_or(0))
    }
}

struct Column {
    /// In the order of their blocks.
    cells: Vec<Cell>,
    keeps_max: bool,
}

#[derive(Clone, Copy)]
struct Cell {
    block: u64,
    count: u64,
    sum: u64,
    max: u64,
}

impl Cell {
    fn merge(&mut self, other: &Self) {
        self.count += other.count;
        self.sum = self.sum.saturating_add(other.sum);
        self.max = self.max.max(other.max);
    }
}

impl Ledger {
    /// A range can start at each of the `edges`, which are in order.
    pub fn new(edges: Vec<u64>) -> Self {
        let mut ledger = Self {
            columns: Vec::new(),
            blocks: Blocks { shift: 0, edges },
            cells: 0,
        };
        ledger.add_column(false);
        ledger
    }

    pub fn add_column(&mut self, keeps_max: bool) -> usize {
        let cells = Vec::new();
        self.columns.push(Column { cells, keeps_max });
        self.columns.len() - 1
    }

    pub fn add_frame(&mut self, frame: u64) {
        while self.cells > MOST_CELLS && self.merge_blocks() {}
        self.add(FRAMES, frame, 1);
    }

    pub fn add(&mut self, column: usize, frame: u64, value: u64) {
        let (block, cells) = (self.blocks.start_of(frame), &mut self.columns[column].cells);
        let new = Cell {
            block,
            count: 1,
            sum: value,
            max: value,
        };
        // A frame that is late comes after a few of those that follow it.
        let place = cells.iter().rposition(|cell| cell.block <= block);
        match place {
            Some(place) if cells[place].block == block => cells[place].merge(&new),
            _ => {
                cells.insert(place.map_or(0, |place| place + 1), new);
                self.cells += 1;
            }
        }
    }

    /// Gives whether there was anything left to merge.
    fn merge_blocks(&mut self) -> bool {
        let blocks = &mut self.blocks;
        if self.columns[FRAMES].cells.len() <= blocks.edges.len() + 1 && blocks.shift > 0 {
            if blocks.edges.is_empty() {
                return false;
            }
            blocks.edges.truncate(blocks.edges.len() / 2);
        } else if blocks.shift == u64::BITS - 1 {
            return false;
        } else {
            blocks.shift += 1;
        }
        for Column { cells, .. } in &mut self.columns {
            (cells.iter_mut()).for_each(|cell| cell.block = blocks.start_of(cell.block));
            cells.dedup_by(|later, kept| {
                (later.block == kept.block)
                    .then(|| kept.merge(later))
                    .is_some()
            });
        }
        self.cells = self.columns.iter().map(|column| column.cells.len()).sum();
        true
    }

    pub fn finish(mut self, most_bytes: usize) -> LedgerData {
        loop {
            let data = self.data();
            if data.bytes() <= most_bytes || !self.merge_blocks() {
                return data;
            }
        }
    }

    fn data(&self) -> LedgerData {
        let starts = Vec::from_iter(self.columns[FRAMES].cells.iter().map(|cell| cell.block));
        let is_merged = self.blocks.shift > 0;
        let column = |column: &Column| {
            let runs = |value: fn(&Cell) -> u64| {
                let places = column.cells.iter().map(|cell| {
                    (
                        starts.partition_point(|&start| start < cell.block),
                        value(cell),
                    )
                });
                Runs::of(places)
            };
            ColumnData {
                sum: runs(|cell| cell.sum),
                count: is_merged.then(|| runs(|cell| cell.count)),
                max: (is_merged && column.keeps_max).then(|| runs(|cell| cell.max)),
            }
        };
        let befores = [0].into_iter().chain(starts.iter().copied());
        let steps = starts
            .iter()
            .zip(befores)
            .map(|(start, before)| start - before);
        LedgerData {
            block_frames: 1 << self.blocks.shift,
            steps: Runs::of(steps.enumerate()),
            columns: self.columns.iter().map(column).collect(),
        }
    }
}

#[derive(Serialize)]
pub struct LedgerData {
    /// The most frames in a block.
    block_frames: u64,
    /// From the start of the block before, or from 0, to that of each block.
    steps: Runs,
    columns: Vec<ColumnData>,
}

#[derive(Serialize)]
struct ColumnData {
    sum: Runs,
    #[serde(skip_serializing_if = "Option::is_none")]
    count: Option<Runs>,
    #[serde(skip_serializing_if = "Option::is_none")]
    max: Option<Runs>,
}

impl LedgerData {
    fn bytes(&self) -> usize {
        let columns = self.columns.iter();
        let runs = columns.flat_map(|it| [&it.sum].into_iter().chain(&it.count).chain(&it.max));
        let values: usize = runs.chain([&self.steps]).map(Runs::bytes).sum();
        values + COLUMN_BYTES * self.columns.len()
    }
}

/// A value or none for each block. A negative number repeats what is before it that many times.
#[derive(Serialize)]
struct Runs(Vec<Option<i64>>);

impl Runs {
    /// From the blocks that have a value, by their index, in order.
    fn of(values: impl Iterator<Item = (usize, u64)>) -> Self {
        let (mut runs, mut next, mut latest) = (Vec::new(), 0, None);
        for (index, value) in values {
            if index > next {
                runs.push(None);
                runs.extend((index > next + 1).then(|| Some((next + 1) as i64 - index as i64)));
                latest = None;
            }
            match runs.last_mut() {
                Some(Some(repeats @ ..0)) if latest == Some(value) => *repeats -= 1,
                _ if latest == Some(value) => runs.push(Some(-1)),
                _ => runs.push(Some(value.try_into().unwrap_or(i64::MAX))),
            }
            (next, latest) = (index + 1, Some(value));
        }
        Self(runs)
    }

    fn bytes(&self) -> usize {
        let digits = |value: i64| value.unsigned_abs().max(1).ilog10() as usize + 1;
        let bytes =
            |value: &Option<i64>| value.map_or(4, |it| digits(it) + usize::from(it < 0)) + 1;
        self.0.iter().map(bytes).sum()
    }
}

#[test]
fn blocks_end_at_edges_and_keep_sums_and_maxima() {
    let mut ledger = Ledger::new(vec![13]);
    let column = ledger.add_column(true);
    // Frame 7 is late, and 16 to 31 have no sample.
    for frame in (0..7).chain(8..10).chain([7]).chain(10..40) {
        ledger.add_frame(frame);
        if !(16..32).contains(&frame) {
            ledger.add(column, frame, frame);
        }
    }
    (0..3).for_each(|_| assert!(ledger.merge_blocks()));
    let data = serde_json::to_value(ledger.data()).unwrap();
    assert_eq!(data["steps"].to_string(), "[0,8,5,3,8,-1]");
    let parts = ["count", "max", "sum"].map(|part| data["columns"][column][part].to_string());
    assert_eq!(
        parts,
        [
            "[8,5,3,null,-1,8]",
            "[7,12,15,null,-1,39]",
            "[28,50,42,null,-1,284]"
        ]
    );
    assert_eq!(ledger.finish(0).steps.0, [Some(0)]);
}
