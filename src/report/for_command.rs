//! What the command needs of reports beyond their public form.

use super::Loss;
pub use super::data::outside_sections;
pub use super::text::{
    EXPERIMENT_COLUMNS, conclusion, printable, section_notes, variant_cells, verdict, with_prefix,
};
pub use super::units::{Change, ShortTime};
use crate::model::LossCause;

/// A loss that was read from a saved report.
pub fn loss(cause: LossCause, count: u64) -> Loss {
    Loss { cause, count }
}
