//! A comparison as text, Markdown, JSON or a page.

mod html;
mod json;
mod lines;
mod markdown;
mod summary;
mod text;

pub use self::html::PageFile;
pub use self::json::json;
pub use self::markdown::markdown;
pub use self::text::text;
