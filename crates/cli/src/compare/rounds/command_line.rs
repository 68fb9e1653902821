//! A command as the user typed it. No shell runs it, so it means the same on every system.

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};

const SHELL_OPERATORS: [&str; 10] = ["&&", "||", "|", ";", "&", ">", ">>", "<", "2>", "2>&1"];

pub struct CommandLine {
    variables: Vec<(String, String)>,
    pub program: String,
    arguments: Vec<String>,
}

impl CommandLine {
    /// Words are split as a shell would, and those like `NAME=value` at the start are variables.
    pub fn parse(line: &str) -> Result<Self> {
        let words = shlex::split(line).context("it has a quote that is never closed")?;
        // An operator in quotes is an ordinary argument, and is then not among the bare words.
        let is_bare = |word: &&String| line.split_whitespace().any(|bare| bare == *word);
        for word in words.iter().filter(is_bare) {
            ensure!(
                !SHELL_OPERATORS.contains(&word.as_str()),
                "it has {word}, which needs a shell: write it as \"sh -c '...'\""
            );
        }
        let variables = Vec::from_iter(words.iter().map_while(|word| variable(word)));
        let mut rest = words.into_iter().skip(variables.len());
        let program = rest.next().context("it names no program")?;
        ensure!(
            !program.ends_with(".ashprof"),
            "{program:?} is a recording; compare those with --old FILE... --new FILE..."
        );
        Ok(Self {
            variables,
            program,
            arguments: rest.collect(),
        })
    }

    /// The program's, without its folder.
    pub fn name(&self) -> String {
        let name = Path::new(&self.program).file_name().unwrap_or_default();
        name.to_string_lossy().into_owned()
    }

    pub fn command(&self) -> Command {
        let mut command = Command::new(&self.program);
        command.args(&self.arguments).envs(self.variables.clone());
        command
    }
}

fn variable(word: &str) -> Option<(String, String)> {
    let (name, value) = word.split_once('=')?;
    let is_name = !name.is_empty()
        && name
            .chars()
            .all(|it| it.is_ascii_alphanumeric() || it == '_');
    is_name.then(|| (name.into(), value.into()))
}
