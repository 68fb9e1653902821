//! What is known of the program's device memory. Its threads add to it, and the worker takes from it.

mod budget;
mod heaps;
mod largest;

pub use self::budget::Budgets;
pub use self::heaps::Heaps;
pub use self::largest::{Largest, Resource};
