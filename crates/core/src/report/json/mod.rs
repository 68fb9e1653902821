//! The report's JSON format. `schema` lists its keys, for writing and for reading.

#[cfg(feature = "json")]
mod read;
#[cfg(feature = "json")]
mod saved;
mod schema;
#[cfg(test)]
mod tests;
mod write;

#[cfg(feature = "json")]
pub use saved::{BYTE_ORDER_MARK, SavedReport, read_json};
