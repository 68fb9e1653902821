//! One round: each command is started once, and watched until it has done enough.

use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use ash_profiler::FrameEnd;
use ash_profiler_core::activity::LayerOptions;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use super::command_line::CommandLine;
use super::flags::Flags;
use super::interrupts::Interrupts;
use super::program::{Finished, Program};
use super::turns::Turns;
use crate::compare::privacy::side_name;
use crate::run::{Folder, Layer};

const POLL_INTERVAL: Duration = Duration::from_millis(20);

#[derive(Clone, Copy, PartialEq)]
pub enum Length {
    /// Or fewer, if the program ends.
    Frames(u64),
    ToEnd,
    /// As [`Frames`](Self::Frames), but a program without presents first gets this long to end by itself.
    FramesOrEnd(u64, Duration),
}

impl Length {
    pub fn frames(self) -> Option<u64> {
        match self {
            Self::Frames(frames) | Self::FramesOrEnd(frames, _) => Some(frames),
            Self::ToEnd => None,
        }
    }
}

pub struct Stage<'a> {
    /// What messages call each side.
    pub names: Vec<String>,
    commands: Vec<CommandLine>,
    flags: &'a Flags,
    frame_end: Option<FrameEnd>,
    layer: Layer,
    interrupts: Interrupts,
    /// It is drawn only on a terminal.
    progress: ProgressBar,
}

impl<'a> Stage<'a> {
    pub fn new(
        lines: &[String],
        flags: &'a Flags,
        frame_end: Option<FrameEnd>,
        spare_folder: &Folder,
    ) -> Result<Self> {
        let names = Vec::from_iter((0..lines.len()).map(|side| side_name(side, lines.len())));
        let parse = |(line, name): (&String, &String)| {
            CommandLine::parse(line).with_context(|| format!("the {name} command"))
        };
        let style = ProgressStyle::with_template("{msg}: {pos} frames, {elapsed} in all");
        let progress = ProgressBar::no_length().with_style(style.expect("the template is valid"));
        Ok(Self {
            commands: lines.iter().zip(&names).map(parse).collect::<Result<_>>()?,
            names,
            flags,
            frame_end,
            layer: Layer::install_or_use(spare_folder)?,
            interrupts: Interrupts::catch()?,
            progress: progress.with_finish(ProgressFinish::AndClear),
        })
    }

    pub fn programs(&self) -> Vec<String> {
        self.commands.iter().map(CommandLine::name).collect()
    }

    pub fn announce(&self, title: &str) {
        self.progress.set_message(title.to_owned());
    }

    /// Gives the sides in their own order, whichever `order` they start in.
    pub fn play(&self, order: &[usize], length: Length) -> Result<Vec<Finished>> {
        let at_once = if self.flags.one_after_another {
            1
        } else {
            order.len()
        };
        let mut finished = Vec::new();
        for sides in order.chunks(at_once) {
            finished.extend(sides.iter().zip(self.run_together(sides, length)?));
        }
        finished.sort_by_key(|&(side, _)| side);
        Ok(finished.into_iter().map(|(_, it)| it).collect())
    }

    /// Whatever way this is left, the programs end as they drop.
    fn run_together(&self, sides: &[usize], length: Length) -> Result<Vec<Finished>> {
        let mut turns = (sides.len() > 1)
            .then(|| Turns::new(sides.len()))
            .transpose()?;
        let (mut programs, start) = (Vec::new(), Instant::now());
        for (player, &side) in sides.iter().enumerate() {
            let options = |options| LayerOptions {
                turns: turns.as_ref().map(|turns| turns.socket(player)),
                frames: length.frames().filter(|&it| length == Length::Frames(it)),
                frame_end: self.frame_end,
                shaders: self.flags.shaders,
                ..options
            };
            let (name, command) = (&self.names[side], &self.commands[side]);
            programs.push(Program::start(
                name,
                command,
                self.flags,
                &self.layer,
                options,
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
            if let Length::FramesOrEnd(frames, time) = length {
                let is_late = start.elapsed() > time * sides.len() as u32;
                for program in programs.iter_mut().filter(|it| it.frames() >= frames) {
                    if program
                        .settled_end
                        .is_some_and(|end| is_late || !end.makes_steps())
                    {
                        program.ask_to_end();
                    }
                }
            }
            if let Some(turns) = &mut turns {
                turns.give_next(&Vec::from_iter(programs.iter().map(Program::is_running)));
            }
            (self.progress).set_position(programs.iter().map(Program::frames).max().unwrap_or(0));
        }
        programs.into_iter().map(Program::finish).collect()
    }
}
