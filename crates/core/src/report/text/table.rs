//! The layout of every table: a label, which may hang in a tree, and cells that are aligned right.

use unicode_width::UnicodeWidthStr;

use super::parts::{Role, Text};

/// Deeper rows show their depth as a number, which leaves room for their names.
const MAX_INDENTS: usize = 5;

/// The lines that tie a row into its tree.
#[derive(Default)]
pub struct Branch {
    /// What goes before its label.
    pub lead: String,
    /// What goes before a line of notes under it.
    below: String,
}

/// The branch of each row of a tree, given their depths from 0. A row comes before its children.
pub fn branches(depths: impl DoubleEndedIterator<Item = usize>) -> Vec<Branch> {
    // Going backwards: for each depth, whether a sibling is still to come.
    let (mut goes_on, mut branches) = (Vec::new(), Vec::new());
    for depth in depths.rev() {
        let has_children = goes_on.len() > depth + 1;
        goes_on.resize(depth + 1, false);
        let guides = |levels: usize| -> String {
            let levels = goes_on[1..].iter().take(levels);
            levels
                .map(|&more| if more { "│  " } else { "   " })
                .collect()
        };
        let lead = match depth {
            0 => String::new(),
            1..=MAX_INDENTS => {
                guides(depth - 1) + if goes_on[depth] { "├─ " } else { "└─ " }
            }
            _ => format!("{}[{}] ", guides(MAX_INDENTS), depth + 1),
        };
        let below = guides(MAX_INDENTS) + if has_children { "│" } else { " " };
        branches.push(Branch { lead, below });
        goes_on[depth] = true;
    }
    branches.reverse();
    branches
}

/// A text, and perhaps a bar before it.
#[derive(Default)]
pub struct Cell {
    pub(super) bar: String,
    pub(super) text: String,
}

impl<T: Into<String>> From<T> for Cell {
    fn from(text: T) -> Self {
        let (bar, text) = (String::new(), text.into());
        Self { bar, text }
    }
}

impl Cell {
    fn width(&self) -> usize {
        self.bar.chars().count() + self.text.width()
    }
}

/// One line of a [`Table`].
#[derive(Default)]
pub struct Row {
    /// Its place in a tree.
    pub branch: Branch,
    /// It must be safe to print.
    pub label: String,
    /// One for each column.
    pub cells: Vec<Cell>,
    /// What follows the cells, aligned left.
    pub remark: String,
    /// Phrases for a line under it.
    pub notes: Vec<String>,
    /// What it is, in words that are safe to print, for a line under those.
    pub about: Vec<String>,
    /// That of its label, cells and remark.
    pub role: Role,
}

impl Row {
    /// A row outside any tree.
    pub fn new(label: impl Into<String>, cells: impl IntoIterator<Item = impl Into<Cell>>) -> Self {
        Self {
            label: label.into(),
            cells: cells.into_iter().map(Into::into).collect(),
            ..Self::default()
        }
    }

    fn label_width(&self) -> usize {
        self.branch.lead.width() + self.label.width()
    }
}

/// Rows under a row of titles.
pub struct Table {
    /// The first row.
    pub titles: Row,
    /// The others.
    pub rows: Vec<Row>,
    /// The least width of the labels.
    pub(super) label_width: usize,
    /// A wider label has a line to itself.
    pub label_room: usize,
    widths: Vec<usize>,
}

impl Table {
    /// Each column has a title, and a width that includes the space before it.
    pub fn new<'a>(title: &str, columns: impl IntoIterator<Item = (&'a str, usize)>) -> Self {
        let (titles, widths): (Vec<_>, _) = columns.into_iter().unzip();
        Self {
            titles: Row {
                role: Role::Title,
                ..Row::new(title, titles)
            },
            rows: Vec::new(),
            label_width: 0,
            label_room: usize::MAX,
            widths,
        }
    }

    fn all_rows(&self) -> impl Iterator<Item = &Row> {
        [&self.titles].into_iter().chain(&self.rows)
    }

    /// Makes each column as wide as its cells need.
    pub fn fit_columns(&mut self) {
        let widest = |column: usize| self.all_rows().map(|row| row.cells[column].width()).max();
        let widths = (0..self.widths.len()).map(|column| 2 + widest(column).unwrap_or(0));
        self.widths = widths.collect();
    }

    pub(super) fn widest_label(&self) -> usize {
        self.all_rows()
            .map(Row::label_width)
            .filter(|&width| width <= self.label_room)
            .fold(self.label_width, usize::max)
    }

    /// Adds it after a blank line.
    pub fn write(&self, out: &mut Text) {
        writeln!(out);
        self.write_lines(out);
    }

    pub(super) fn write_lines(&self, out: &mut Text) {
        let label_width = self.widest_label();
        for row in self.all_rows() {
            writeln!(out);
            out.push(Role::Faint, &row.branch.lead);
            out.push(row.role, &row.label);
            let mut used = row.label_width();
            if used > label_width {
                writeln!(out);
                out.push(Role::Faint, &row.branch.below);
                used = row.branch.below.width();
            }
            out.push(row.role, " ".repeat(label_width.saturating_sub(used)));
            for (cell, width) in row.cells.iter().zip(&self.widths) {
                out.push(row.role, " ".repeat(width.saturating_sub(cell.width())));
                if !cell.bar.is_empty() {
                    out.push(Role::Bar, &cell.bar);
                }
                out.push(row.role, &cell.text);
            }
            out.push(row.role, format_args!("  {}", row.remark));
            out.trim_end();
            if !row.notes.is_empty() {
                let below = &row.branch.below;
                out.wrap(Role::Faint, below, &format!("{below}  "), &row.notes);
            }
            if !row.about.is_empty() {
                let below = &row.branch.below;
                out.wrap_at(
                    out.width(),
                    [Role::Faint; 2],
                    [below, &format!("{below}   ")],
                    &row.about,
                );
            }
        }
    }
}
