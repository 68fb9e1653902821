//! A comparison as text, Markdown or JSON.

mod json;
mod lines;
mod markdown;
mod summary;
mod text;

pub use self::json::json;
pub use self::markdown::markdown;
pub use self::text::text;
