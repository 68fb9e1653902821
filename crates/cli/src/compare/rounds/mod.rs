//! Running two commands under the layer, round after round. Each round starts both afresh.

mod command_line;
mod flags;
mod interrupts;
mod program;
mod turns;

use std::collections::BTreeSet;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use ash_profiler::FrameEnd;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use self::command_line::CommandLine;
pub use self::flags::Flags;
pub use self::interrupts::Interrupted;
use self::interrupts::Interrupts;
use self::program::{Finished, Program};
use self::turns::Turns;
use super::privacy::without_quoted;
use super::runs::{Design, Measured, Runs, SIDES};
use crate::input::{FrameChoice, Playback, Purpose};
use crate::run::{Folder, Layer};
use crate::terminal::printable;

const POLL_INTERVAL: Duration = Duration::from_millis(20);
/// The steps of the progress bar in one round.
const STEPS: u64 = 1000;

pub fn measure(lines: [&str; 2], flags: &Flags, choice: &FrameChoice) -> Result<Measured> {
    let parse = |side: usize| {
        CommandLine::parse(lines[side]).with_context(|| format!("the {} command", SIDES[side]))
    };
    let (commands, spare_folder) = ([parse(0)?, parse(1)?], Folder::new()?);
    let rounds = Rounds {
        commands,
        flags,
        frame_end: choice.ends.frame_end,
        layer: Layer::install_or_use(&spare_folder)?,
        interrupts: Interrupts::catch()?,
        progress: progress_bar(flags.rounds),
    };
    let mut sides = [Runs::default(), Runs::default()];
    let (mut warnings, mut fewest_frames) = (BTreeSet::new(), u64::MAX);
    // Each side starts first as often, so that a machine that warms up favours neither.
    let mut first = fastrand::usize(..2);
    for round in 0..flags.rounds {
        let title = format!("round {} of {}", round + 1, flags.rounds);
        rounds.progress.set_message(title.clone());
        let finished = rounds
            .play(round, [first, 1 - first])
            .context(title.clone())?;
        let frames = common_frames(&finished, flags).context(title)?;
        for ((name, runs), finished) in SIDES.iter().zip(&mut sides).zip(finished) {
            let mut playback = Playback::open(&finished.recording, choice.clone(), Purpose::Data)?;
            playback.warns_if_cut = false;
            (runs.read(&mut playback, frames)).with_context(|| format!("the {name} program"))?;
            for text in &finished.warnings {
                let text = printable(&without_quoted(text));
                warnings.insert(format!("the {name} program: {text}"));
            }
        }
        (first, fewest_frames) = (1 - first, fewest_frames.min(frames));
    }

    let order = match flags.one_after_another {
        true => "one after another",
        false => "taking turns",
    };
    let plural = if flags.rounds == 1 { "" } else { "s" };
    Ok(Measured {
        sides,
        design: Design::Rounds,
        titles: rounds.commands.each_ref().map(CommandLine::name),
        method: format!(
            "{} round{plural} of {fewest_frames} frames, {order}",
            flags.rounds
        ),
        warnings: warnings.into_iter().collect(),
    })
}

struct Rounds<'a> {
    commands: [CommandLine; 2],
    flags: &'a Flags,
    frame_end: Option<FrameEnd>,
    layer: Layer,
    interrupts: Interrupts,
    progress: ProgressBar,
}

impl Rounds<'_> {
    /// Gives the old side first, whichever `order` starts first.
    fn play(&self, round: u32, order: [usize; 2]) -> Result<Vec<Finished>> {
        let at_once = if self.flags.one_after_another { 1 } else { 2 };
        let mut finished = Vec::new();
        for sides in order.chunks(at_once) {
            let steps = STEPS * u64::from(round) + STEPS / 2 * finished.len() as u64;
            finished.extend(self.run_together(sides, steps)?);
        }
        finished.rotate_left(order[0]);
        Ok(finished)
    }

    /// Whatever way this is left, the programs end as they drop.
    fn run_together(&self, sides: &[usize], steps_before: u64) -> Result<Vec<Finished>> {
        let mut turns = (sides.len() == 2).then(Turns::new).transpose()?;
        let mut programs = Vec::new();
        for (player, &side) in sides.iter().enumerate() {
            let socket = turns.as_ref().map(|turns| turns.socket(player));
            let (name, command) = (SIDES[side], &self.commands[side]);
            programs.push(Program::start(
                name,
                command,
                self.flags,
                self.frame_end,
                &self.layer,
                socket,
            )?);
        }
        while programs.iter().any(Program::is_running) {
            self.interrupts.check()?;
            match &mut turns {
                Some(turns) => turns.take_requests(POLL_INTERVAL)?,
                None => std::thread::sleep(POLL_INTERVAL),
            }
            for (player, program) in programs.iter_mut().enumerate() {
                program.watch(turns.as_ref().is_some_and(|it| it.is_waiting(player)))?;
            }
            if let Some(turns) = &mut turns {
                turns.give_next([0, 1].map(|player| programs[player].is_running()));
            }
            let limit = self.flags.frame_limit();
            let done = |program: &Program<'_>| program.frames().min(limit) * (STEPS / 2) / limit;
            (self.progress).set_position(steps_before + programs.iter().map(done).sum::<u64>());
        }
        programs.into_iter().map(Program::finish).collect()
    }
}

/// Both sides are compared over the same frames, as later ones may show another scene.
fn common_frames(finished: &[Finished], flags: &Flags) -> Result<u64> {
    let counts = [0, 1].map(|side| finished[side].frames.min(flags.frame_limit()));
    let side = usize::from(counts[1] < counts[0]);
    let (name, fewer, more) = (SIDES[side], counts[side], counts[1 - side]);
    let ended = format!("the {name} program ended early, after {fewer}");
    let output = &finished[side].last_output;
    if let Some(wanted) = flags.frames {
        ensure!(
            fewer == wanted,
            "{ended} of {wanted} frames. Make it run longer, or ask for fewer with --frames.{output}"
        );
    }
    ensure!(
        2 * fewer >= more,
        "{ended} frames, where the other had {more}. Make it run longer, or compare only that many \
         with --frames.{output}"
    );
    Ok(fewer)
}

/// It is drawn only on a terminal.
fn progress_bar(rounds: u32) -> ProgressBar {
    let style = ProgressStyle::with_template("{msg} {bar:30} {percent}%, {eta} left");
    let bar = ProgressBar::new(STEPS * u64::from(rounds));
    bar.with_style(style.expect("the template is valid"))
        .with_finish(ProgressFinish::AndClear)
}
