//! Both ends of the pipe to a contestant: a number of frames goes in, and a figure comes out.

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};

use crate::Fallible;
use crate::rows::Contestant;
use crate::support::race::frames_in_a_round;

/// Plays a round for each line of the input, until that ends. All contestants do so on the same
/// core, as two cores can differ in speed for seconds on end.
pub fn play(round: impl FnMut(usize) -> f64) {
    let cores = core_affinity::get_core_ids().unwrap_or_default();
    cores.last().copied().map(core_affinity::set_for_current);
    play_on_any_core(round);
}

pub fn play_on_any_core(mut round: impl FnMut(usize) -> f64) {
    for line in std::io::stdin().lines().map_while(Result::ok) {
        let frames = line.parse().expect("each line is a number of frames");
        println!("{}", round(frames));
    }
}

pub struct Process {
    contestant: Contestant,
    child: Child,
    input: ChildStdin,
    output: BufReader<ChildStdout>,
}

impl Process {
    /// Returns once the contestant has warmed up, so that it does so alone.
    pub fn start(program: &Path, contestant: Contestant) -> Fallible<Self> {
        let (name, size) = contestant;
        let mut child = Command::new(program)
            .args(["--serve", name, &size.to_string()])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()?;
        let mut process = Self {
            contestant,
            input: child.stdin.take().expect("it is piped"),
            output: BufReader::new(child.stdout.take().expect("it is piped")),
            child,
        };
        process.round()?;
        Ok(process)
    }

    pub fn round(&mut self) -> Fallible<f64> {
        writeln!(self.input, "{}", frames_in_a_round(self.contestant.1))?;
        let mut line = String::new();
        self.output.read_line(&mut line)?;
        let figure = line.trim().parse();
        Ok(figure.map_err(|_| format!("{:?} gave no figure", self.contestant))?)
    }

    /// A contestant checks at its end that it lost nothing.
    pub fn finish(mut self) -> Fallible {
        drop(self.input);
        match self.child.wait()?.success() {
            true => Ok(()),
            false => Err(format!("{:?} failed", self.contestant).into()),
        }
    }
}
