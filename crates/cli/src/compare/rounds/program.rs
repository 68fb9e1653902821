//! One run of one command, from its start to its recording.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::process::{Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow};
use ash_profiler::FrameEnd;
use ash_profiler_core::activity::{LayerOptions, Request};
use ash_profiler_core::report::units::ShortTime;
use process_wrap::std::{ChildWrapper, CommandWrap};

use super::command_line::CommandLine;
use super::flags::Flags;
use crate::run::{Family, Folder, Layer, Written, cannot_run, why_nothing_was_recorded};

/// How long a program has to end by itself once it is asked to.
#[cfg(unix)]
const GRACE: Duration = Duration::from_secs(1);
const ELSEWHERE: &str = "set TMPDIR to a folder on another disk";
const OUTPUT_FILE: &str = "output";
const OUTPUT_BYTES: u64 = 4096;
const OUTPUT_LINES: usize = 30;

pub struct Program<'a> {
    name: &'a str,
    line: &'a CommandLine,
    layer: &'a Layer,
    /// It is gone when the program is, and ends before the folder is removed.
    group: Option<Group>,
    folder: Folder,
    frames: u64,
    /// What ends them, once that is likely to stand.
    pub settled_end: Option<FrameEnd>,
    is_asked_to_end: bool,
    timeout: Duration,
    last_sign_of_life: Instant,
}

pub struct Finished {
    /// One for each process and device, the one with the most frames first.
    pub recordings: Vec<Written>,
    pub frames: u64,
    /// It did not end by itself.
    pub was_stopped: bool,
    pub warnings: Vec<String>,
    /// To end a message with.
    pub last_output: String,
    _folder: Folder,
}

impl<'a> Program<'a> {
    pub fn start(
        name: &'a str,
        line: &'a CommandLine,
        flags: &Flags,
        layer: &'a Layer,
        options: impl FnOnce(LayerOptions) -> LayerOptions,
    ) -> Result<Self> {
        let folder = Folder::new()?;
        let options = options(flags.timing.options(folder.path()));
        let mut command = line.command();
        layer.add_to(command.envs(options.variables()))?;
        let output = File::create(folder.path().join(OUTPUT_FILE))?;
        command
            .stdin(Stdio::null())
            .stdout(output.try_clone()?)
            .stderr(output);
        let group = Group::spawn(command, &folder)
            .map_err(|error| cannot_run(line.program.as_ref(), &error))
            .with_context(|| format!("the {name} program"))?;
        Ok(Self {
            name,
            line,
            layer,
            group: Some(group),
            folder,
            frames: 0,
            settled_end: None,
            is_asked_to_end: false,
            timeout: flags.timeout,
            last_sign_of_life: Instant::now(),
        })
    }

    pub fn is_running(&self) -> bool {
        self.group.is_some()
    }

    pub fn frames(&self) -> u64 {
        self.frames
    }

    /// The layer then finishes its recording, and ends it.
    pub fn ask_to_end(&mut self) {
        self.is_asked_to_end =
            self.is_asked_to_end || Request::End.send(self.folder.path()).is_ok();
    }

    /// Ends the program if it has done enough, and gives an error if it has failed or hangs.
    pub fn watch(&mut self, is_waiting_for_turn: bool) -> Result<()> {
        let Some(group) = &mut self.group else {
            return Ok(());
        };
        // In this order, since the layer ends a program only after saying that it has enough.
        let status = group.leader.try_wait()?;
        let all_have_ended = status.is_some() && group.family.members().is_empty();
        let recordings = self.folder.recordings();
        let main = recordings.iter().max_by_key(|it| it.frames);
        let frames = main.map_or(0, |it| it.frames);
        self.settled_end = main.and_then(|it| it.settled_end);
        if is_waiting_for_turn || frames != self.frames {
            (self.frames, self.last_sign_of_life) = (frames, Instant::now());
        }
        let is_late = self.last_sign_of_life.elapsed() > self.timeout;
        let (family, has_recorded) = (&mut group.family, !recordings.is_empty());
        match status {
            _ if recordings.iter().any(|it| it.has_enough) => {}
            Some(status) if !status.success() => return Err(self.failure(status)),
            _ if all_have_ended && !has_recorded => return Err(self.without_recording()),
            _ if all_have_ended => {}
            // What a launcher has left behind may be a helper that never ends.
            Some(_) if has_recorded && family.has_settled(&recordings) => {}
            Some(_) if has_recorded && is_late && !family.is_recording(&recordings) => {}
            _ if is_late => return Err(self.hang()),
            _ => return Ok(()),
        }
        self.group = None;
        Ok(())
    }

    pub fn finish(self) -> Result<Finished> {
        let mut recordings = self.folder.recordings();
        recordings.sort_by_key(|it| std::cmp::Reverse(it.frames));
        let main = recordings.first().ok_or_else(|| self.without_recording())?;
        if let Some(error) = self.write_failure(main.is_whole) {
            return Err(error);
        }
        let mut warnings = self.folder.warnings();
        let was_stopped = recordings.iter().any(|it| it.has_enough);
        if !main.is_whole && !was_stopped {
            warnings.push("it ended abruptly, so its last frames are missing".into());
        }
        Ok(Finished {
            frames: main.frames,
            was_stopped,
            recordings,
            warnings,
            last_output: self.last_output(),
            _folder: self.folder,
        })
    }

    fn failure(&self, status: ExitStatus) -> anyhow::Error {
        let (name, program, output) = (self.name, &self.line.program, self.last_output());
        anyhow!("the {name} program, {program:?}, failed ({status}).{output}")
    }

    fn write_failure(&self, is_whole: bool) -> Option<anyhow::Error> {
        let (name, why) = (self.name, self.folder.write_failure(is_whole, ELSEWHERE)?);
        Some(anyhow!(
            "the {name} program's recording could not be written: {why}"
        ))
    }

    fn hang(&self) -> anyhow::Error {
        if let Some(error) = self.write_failure(false) {
            return error;
        }
        // Without the layer, a program that runs well makes no frame that we can see.
        if !self.folder.layer_has_loaded() {
            return self.without_recording().context(format!(
                "gave up after {} (for a slow start, raise --timeout)",
                ShortTime(self.timeout)
            ));
        }
        let (name, program, output) = (self.name, &self.line.program, self.last_output());
        anyhow!(
            "the {name} program, {program:?}, seems to hang: after {} frames, it made none for {}. \
             If it is only slow, raise --timeout.{output}",
            self.frames,
            ShortTime(self.timeout)
        )
    }

    fn without_recording(&self) -> anyhow::Error {
        if let Some(error) = self.write_failure(false) {
            return error;
        }
        let program = self.line.program.as_ref();
        let why = why_nothing_was_recorded(program, None, &self.folder, self.layer);
        anyhow!("the {} program: {why}{}", self.name, self.last_output())
    }

    /// The last lines that it printed, and the layer's warnings.
    fn last_output(&self) -> String {
        let mut bytes = Vec::new();
        _ = File::open(self.folder.path().join(OUTPUT_FILE)).and_then(|mut file| {
            let start = file.metadata()?.len().saturating_sub(OUTPUT_BYTES);
            file.seek(SeekFrom::Start(start))?;
            file.take(OUTPUT_BYTES).read_to_end(&mut bytes)
        });
        let (text, warnings) = (String::from_utf8_lossy(&bytes), self.folder.warnings());
        let lines = text.lines().chain(warnings.iter().map(String::as_str));
        let lines = Vec::from_iter(lines.filter(|line| !line.trim().is_empty()));
        match &lines[lines.len().saturating_sub(OUTPUT_LINES)..] {
            [] => String::new(),
            last => format!("\nIts last output:\n  {}", last.join("\n  ")),
        }
    }
}

/// A process and all that it starts. They end when this drops.
struct Group {
    leader: Box<dyn ChildWrapper>,
    /// It includes those that have left the leader's group.
    family: Family,
}

impl Group {
    fn spawn(command: Command, folder: &Folder) -> io::Result<Self> {
        #[cfg(unix)]
        let group = process_wrap::std::ProcessGroup::leader();
        #[cfg(windows)]
        let group = process_wrap::std::JobObject;
        Ok(Self {
            leader: CommandWrap::from(command).wrap(group).spawn()?,
            family: Family::new(folder),
        })
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        #[cfg(unix)]
        {
            _ = self.leader.signal(libc::SIGTERM);
            for member in self.family.search() {
                crate::run::Signal::END.send_outside_group(member.id, self.leader.id());
            }
            let asked = Instant::now();
            while asked.elapsed() < GRACE
                && (matches!(self.leader.try_wait(), Ok(None)) || !self.family.members().is_empty())
            {
                std::thread::sleep(Duration::from_millis(2));
            }
        }
        _ = self.leader.kill();
        self.family.kill(|_| true);
    }
}
