//! From what a program did to frames and their trees.
//!
//! A [`Survey`] looks at all the events so far, and chooses the rule that ends a frame. A
//! [`FrameMaker`] then goes through them with that rule, and gives the records that the library
//! would. So a file is read twice. The layer and the command run a survey alone while a program runs.

mod cutter;
mod cycles;
mod draft;
mod gpu;
mod kernels;
mod maker;
mod memory;
mod notes;
mod numbering;
mod ordering;
mod outlet;
mod pauses;
mod rows;
mod rules;
mod sampler;
mod shapes;
mod sign;
mod steps;
mod survey;
#[cfg(test)]
mod tests;
mod track;
mod twins;
mod variants;
mod waits;
mod windows;

pub use maker::FrameMaker;
pub use pauses::baseline_name;
pub use rules::Rules;
pub use sampler::Sampler;
pub use shapes::{KernelShapes, Shape};
pub use sign::Sign;
pub use survey::Survey;
