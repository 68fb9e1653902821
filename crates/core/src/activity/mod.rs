//! What the layer saw a program do, as it stands in a recording of format 2.
//!
//! The layer gives [`entries`] to a [`Writer`]. A [`Decoder`] checks them, and turns them into
//! [`Event`]s. Nothing here says what a frame or a row is: that is for [`framing`](crate::framing).

mod decoder;
pub mod details;
pub mod entries;
mod event;
mod memory;
mod options;
mod requests;
mod script;
mod shaders;
mod subjects;
mod tag;
mod writer;

pub use decoder::Decoder;
pub use event::{Batch, Event, Submit, Wait};
pub use options::LayerOptions;
pub use requests::{Request, Requests};
pub use script::{Contents, Name, Scope, Script, Step, Thing};
pub use tag::Tag;
pub use writer::Writer;
