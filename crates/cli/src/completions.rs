//! `completions`: prints a script with which a shell completes the command's words.

use std::process::ExitCode;

use anyhow::Result;
use clap_complete::Shell;

use crate::terminal;

/// Print a script that makes a shell complete subcommands and flags
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The shell that is to load it
    shell: Shell,
}

const EXAMPLES: &str = "Examples:
  ash-profiler completions bash > ~/.local/share/bash-completion/completions/ash-profiler
  ash-profiler completions fish > ~/.config/fish/completions/ash-profiler.fish
  ash-profiler completions zsh > ~/.zfunc/_ash-profiler";

pub fn run(Args { shell }: Args, mut command: clap::Command) -> Result<ExitCode> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut command, "ash-profiler", &mut script);
    // For bash, clap_complete 4.6 spells a name with a hyphen in two ways, and so completes no flag.
    let script = String::from_utf8(script)?.replace("ash__subcmd__profiler", "ash__profiler");
    terminal::print_data(script.trim_end())?;
    Ok(ExitCode::SUCCESS)
}
