//! Once the program has ended: saving its recordings, and saying how it went.

use std::ffi::OsStr;
use std::path::Path;

use anyhow::{Result, anyhow, bail};
use ash_profiler::{LossCause, Report};

use super::child::Ending;
use super::keeping::{ELSEWHERE, Keeper, Kept, Obstacle, has_contents};
use super::layer::Layer;
use super::nothing::why_nothing_was_recorded;
use crate::input::{FrameChoice, Playback, Purpose};
use crate::{show, terminal};

/// The busiest recording, read to its end.
struct Busiest {
    report: Report,
    device: String,
    is_cut: bool,
}

pub fn conclude(
    program: &OsStr,
    ending: &Ending,
    mut keeper: Keeper,
    layer: &Layer,
    quiet: bool,
) -> Result<()> {
    let warnings = keeper.folder.warnings();
    for warning in &warnings {
        terminal::warn(terminal::printable(warning));
    }
    match &ending.left_running {
        Some(names) if ending.is_recording => terminal::warn(format_args!(
            "left running: {names}. The recording grows until that ends."
        )),
        Some(names) => terminal::warn(format_args!(
            "left running, and no longer recorded: {names}"
        )),
        None => {}
    }

    let mut recordings = keeper.folder.recordings();
    recordings.retain(|it| has_contents(&it.path));
    let Some((first, others)) = recordings.split_first() else {
        return Err(match keeper.folder.write_failure(false, ELSEWHERE) {
            Some(why) => anyhow!("the recording could not be written: {why}"),
            None if ending.was_interrupted => {
                anyhow!("nothing was recorded: the run was interrupted before any GPU work")
            }
            None if !warnings.is_empty() => anyhow!("nothing was recorded"),
            None => why_nothing_was_recorded(program, Some(ending.status), &keeper.folder, layer),
        });
    };
    let busiest = Busiest::read(&first.path);
    let cut_others = others.iter().filter(|it| !it.is_whole).count();
    let are_whole = busiest.as_ref().is_ok_and(|it| !it.is_cut) && cut_others == 0;
    let unwritten = keeper.folder.write_failure(are_whole, ELSEWHERE);
    let flaw = match &busiest {
        Ok(busiest) if unwritten.is_none() => busiest.flaw(ending),
        _ => Some("its recording is not whole"),
    };

    let kept = keeper.save(&recordings, flaw.is_none(), ending.is_recording)?;
    if let Ok(busiest) = &busiest {
        let is_abrupt = busiest.is_cut && unwritten.is_none() && !ending.is_recording;
        let abrupt = "the program ended abruptly, so its last moments are missing";
        if quiet && is_abrupt {
            terminal::warn(abrupt);
        } else if !quiet {
            busiest.show(first.gpu_time)?;
            let remark = is_abrupt.then(|| format!(" ({abrupt})"));
            terminal::print(&format!(
                "\nRecording: {}{}{}",
                printable(&kept.busiest),
                remark.unwrap_or_default(),
                about_others(&kept, others.len(), cut_others)
            ))?;
        }
    }

    let (name, place) = (keeper.name(), &kept.busiest);
    let displaced = kept.obstacle.map(|obstacle| match obstacle {
        Obstacle::OtherWriter => format!(
            "something else wrote {name:?} during this run, so that file stays. This run's \
             recording is {place:?}. Give each run its own name with -o."
        ),
        Obstacle::EarlierFile => format!(
            "{name:?} is still the earlier file, as {}. This run's recording is {place:?}.",
            flaw.unwrap_or_default()
        ),
    });
    match (unwritten, displaced) {
        (Some(why), displaced) => bail!(
            "the recording is cut, as it could not be written: {why}\n{}",
            displaced.unwrap_or(format!("What was written is in {place:?}."))
        ),
        // A script that goes on would take the earlier file for this run's.
        (None, Some(text)) if kept.obstacle == Some(Obstacle::EarlierFile) => {
            busiest?;
            bail!("{text} To let such a run have the name, remove the earlier file first.")
        }
        (None, Some(text)) => terminal::warn(text),
        (None, None) => {}
    }
    busiest.map(drop)
}

impl Busiest {
    fn read(path: &Path) -> Result<Self> {
        let mut playback = Playback::open(path, FrameChoice::default(), Purpose::Reading)?;
        playback.warns_if_cut = false;
        Ok(Self {
            report: playback.play(|_| Ok(()))?,
            device: playback.reader.info().device.clone(),
            is_cut: playback.reader.is_cut(),
        })
    }

    fn is_empty(&self) -> bool {
        self.report.frames == 0 && self.report.single_shots.is_empty()
    }

    /// Why it is no replacement for an earlier recording.
    fn flaw(&self, ending: &Ending) -> Option<&'static str> {
        match ending.was_stopped() {
            false if !ending.status.success() => Some("the program failed"),
            false if self.is_cut => Some("the program ended abruptly"),
            _ if self.is_empty() => Some("this run recorded no work"),
            _ => None,
        }
    }

    fn show(&self, gpu_time: u64) -> Result<()> {
        match self.is_empty() {
            true => terminal::warn("the program ended before any of its work was recorded"),
            false => show::print(self.report.clone())?,
        }
        let untimed = [LossCause::NoTimestamps, LossCause::BadTimestampPeriod];
        if gpu_time == 0 && (self.report.lost.iter()).any(|it| untimed.contains(&it.cause)) {
            let device = terminal::printable(&self.device);
            terminal::warn(format_args!(
                "{device} has no timestamps that can be used, so there are no GPU times: try \
                 another device or driver"
            ));
        }
        Ok(())
    }
}

/// One line, however many there are.
fn about_others(kept: &Kept, count: usize, cut: usize) -> String {
    let what = match count {
        0 => return String::new(),
        1 => "1 other process or device".into(),
        _ => format!("{count} other processes or devices"),
    };
    let cut = (cut > 0).then(|| format!(" ({cut} cut short)"));
    format!(
        "\n{what}, with less GPU time: {}{}",
        printable(&kept.others),
        cut.unwrap_or_default()
    )
}

fn printable(path: &Path) -> String {
    ash_profiler_core::report::text::printable(&path.to_string_lossy(), 4096)
}
