//! Runs the real binary, as a user does.

mod browser;
mod check;
mod counts;
mod doctor;
mod export;
mod page;
mod reading;
mod real_programs;
mod recordings;
mod saved_reports;
mod show;
mod support;
mod unmeasured;
mod usage;
