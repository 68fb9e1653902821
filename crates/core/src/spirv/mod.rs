//! Reading SPIR-V, and making a kernel count its blocks. No input makes it panic: what is malformed
//! or unknown is only left undescribed, or uncounted.

mod additions;
mod costs;
mod counting;
mod flow;
mod instructions;
mod lines;
mod module;
mod plan;
#[cfg(test)]
mod tests;
mod twin;
mod types;
mod values;

pub use counting::{Countable, Obstacle};
pub use instructions::words_of;
pub use module::Module;
pub use plan::Plan;
