//! The `ash-profiler` command. Each subcommand has a folder, with its flags and a `run`.

mod check;
mod compare;
mod completions;
mod destination;
mod doctor;
mod export;
mod input;
mod pause;
mod percent;
mod row_names;
mod run;
mod shader;
mod show;
mod terminal;
mod time;
mod top;
mod tree;

use std::process::ExitCode;

use clap::{CommandFactory, Parser};

/// A GPU profiler for Vulkan programs
#[derive(Parser)]
#[command(name = "ash-profiler", version, after_help = EXIT_STATUSES)]
enum Command {
    Run(run::Args),
    Top(top::Args),
    Pause(pause::PauseArgs),
    Resume(pause::ResumeArgs),
    Show(show::Args),
    Shader(shader::Args),
    Export(export::Args),
    Check(check::Args),
    Compare(compare::Args),
    Doctor(doctor::Args),
    Completions(completions::Args),
}

const EXIT_STATUSES: &str =
    "Exit status: 0 if all is well, 1 if a check fails, 2 for bad usage or unreadable input.";

fn main() -> ExitCode {
    destination::survive_size_limit();
    let result = match Command::parse() {
        Command::Run(args) => run::run(args),
        Command::Top(args) => top::run(args),
        Command::Pause(args) => pause::pause(args),
        Command::Resume(args) => pause::resume(args),
        Command::Show(args) => show::run(args),
        Command::Shader(args) => shader::run(args),
        Command::Export(args) => export::run(args),
        Command::Check(args) => check::run(args),
        Command::Compare(args) => compare::run(args),
        Command::Doctor(args) => doctor::run(args),
        Command::Completions(args) => completions::run(args, Command::command()),
    };
    result.unwrap_or_else(|error| {
        terminal::error(&error);
        ExitCode::from(2)
    })
}
