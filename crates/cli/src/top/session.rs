//! Reading, showing and obeying keys, in turns.

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::Result;
use ash_profiler_core::activity::Request;
use ash_profiler_core::recording::SharedFollower;
use ash_profiler_core::report::text::Text;
use ratatui::crossterm::event::{Event, KeyCode, KeyEvent, KeyModifiers};

use super::baseline::Baseline;
use super::draw::{Status, draw};
use super::live::{Live, Snapshot};
use super::rows::rows;
use super::screen::Screen;
use super::view::View;
use crate::destination::folder_of;
use crate::run::{Watcher, Written, growing_recording};
use crate::terminal;

/// With the writer's own delay, what is shown is under half a second old.
const TURN: Duration = Duration::from_millis(200);
const PRINT_INTERVAL: Duration = Duration::from_secs(1);
const MESSAGE_TIME: Duration = Duration::from_secs(6);
/// A file that has not grown for this long may have lost its writer, and after that long it has.
const QUIET: Duration = Duration::from_secs(3);
const ABANDONED: Duration = Duration::from_secs(10);

pub struct Session {
    screen: Option<Screen>,
    /// That of the layer, if we have started the program.
    folder: Option<PathBuf>,
    live: Option<Live>,
    snapshot: Snapshot,
    has_news: bool,
    view: View,
    printed: Instant,
    /// What the last line but one says, and an answer that takes its place for a while.
    standing: String,
    answer: Option<(Instant, String)>,
    /// It can't be read, so it is not tried again.
    unreadable: Option<PathBuf>,
}

impl Session {
    pub fn new(folder: Option<PathBuf>) -> Result<Self> {
        Ok(Self {
            screen: Screen::open()?,
            folder,
            live: None,
            snapshot: Snapshot::default(),
            has_news: false,
            view: View::default(),
            printed: Instant::now(),
            standing: String::new(),
            answer: None,
            unreadable: None,
        })
    }

    pub fn has_screen(&self) -> bool {
        self.screen.is_some()
    }

    pub fn is_growing(&self) -> bool {
        (self.live.as_ref()).is_some_and(|it| !it.reader.is_whole() && it.reader.age() < QUIET)
    }

    pub fn has_ended(&self) -> bool {
        let has_ended = |it: &Live| it.reader.is_whole() || it.reader.age() > ABANDONED;
        (self.live.as_ref()).is_some_and(|it| !it.is_behind && has_ended(it))
    }

    pub fn say(&mut self, text: &str) {
        match self.screen {
            Some(_) => self.standing = text.to_owned(),
            None => terminal::note(text),
        }
    }

    /// Takes in what is new in this recording, or turns to it from another.
    pub fn read(&mut self, path: Option<&Path>, follower: Option<SharedFollower>) -> Result<()> {
        let Some(path) = path else {
            return Ok(());
        };
        if (self.live.as_ref()).is_none_or(|it| it.path != path || it.reader.was_emptied()) {
            self.live = Live::open(path, follower)?;
        }
        if let Some(live) = &mut self.live {
            self.has_news |= live.catch_up()?;
        }
        Ok(())
    }

    /// Shows what has been read for one turn. It breaks if the user quits.
    pub fn show(&mut self) -> ControlFlow<()> {
        let is_behind = self.live.as_ref().is_some_and(|it| it.is_behind);
        let turn_ends = Instant::now() + if is_behind { Duration::ZERO } else { TURN };
        let left = || turn_ends.saturating_duration_since(Instant::now());
        if self.screen.is_none() {
            if self.printed.elapsed() >= PRINT_INTERVAL && !is_behind && self.take_snapshot() {
                self.printed = Instant::now();
                let text = terminal::styled(&Text::from(&self.snapshot.report));
                if !terminal::print_while_read(&(text + "\n")) {
                    return ControlFlow::Break(());
                }
            }
            std::thread::sleep(left());
            return ControlFlow::Continue(());
        }
        if !self.view.is_frozen && !is_behind {
            self.take_snapshot();
        }
        loop {
            self.draw();
            match self.screen.as_ref().and_then(|it| it.next_event(left())) {
                Some(Event::Key(key)) if !key.is_release() => self.press(key)?,
                Some(_) => {}
                None => break,
            }
            if left().is_zero() {
                break;
            }
        }
        ControlFlow::Continue(())
    }

    /// Gives whether there was anything new.
    fn take_snapshot(&mut self) -> bool {
        let has_news = std::mem::take(&mut self.has_news);
        if let Some(live) = self.live.as_mut().filter(|_| has_news) {
            live.write(&mut self.snapshot);
        }
        has_news
    }

    fn draw(&mut self) {
        self.answer
            .take_if(|(since, _)| since.elapsed() > MESSAGE_TIME);
        let wait = self.live.as_ref().and_then(|it| it.latest_frame);
        let wait = wait
            .map(|it| it.elapsed().as_secs())
            .filter(|&seconds| seconds > 0);
        let noun = self.snapshot.report.frame.noun();
        let stale = wait.map(|seconds| format!("no {noun} for {seconds} s"));
        let state = match &self.live {
            None => Some("waiting for GPU work"),
            Some(live) if live.is_behind => Some("catching up"),
            Some(live) if live.reader.is_whole() => Some("ended"),
            Some(live) if live.reader.age() > QUIET => Some("not growing"),
            Some(live) if live.reader.is_paused() => Some("paused"),
            Some(_) => stale.as_deref(),
        };
        let message = self.answer.as_ref().map_or(&self.standing, |it| &it.1);
        if let Some(screen) = &mut self.screen {
            let status = Status { state, message };
            screen.draw(|frame| draw(frame, &self.snapshot, &mut self.view, &status));
        }
    }

    fn press(&mut self, key: KeyEvent) -> ControlFlow<()> {
        let has_control = key.modifiers.contains(KeyModifiers::CONTROL);
        match key.code {
            KeyCode::Char('c') if has_control => return self.quit(),
            _ if has_control => {}
            code if self.view.is_typing => self.view.type_in(code),
            KeyCode::Char('q') => return self.quit(),
            KeyCode::Char('b') => self.take_baseline(),
            KeyCode::Char('p') => {
                self.answer = (self.send(Request::Toggle).err())
                    .map(|why| (Instant::now(), format!("It can't be paused: {why}")));
            }
            code => {
                let rows = rows(&self.snapshot.report, &self.view);
                let rows = Vec::from_iter(rows.iter().map(|row| (row.key, row.parent.0)));
                self.view.press(code, &rows);
            }
        }
        ControlFlow::Continue(())
    }

    fn quit(&mut self) -> ControlFlow<()> {
        self.answer = Some((Instant::now(), "Ending the program".into()));
        ControlFlow::Break(())
    }

    /// It is the present moment, as that is what gets marked, so it ends a freeze.
    fn take_baseline(&mut self) {
        self.view.is_frozen = false;
        self.take_snapshot();
        let report = &self.snapshot.report;
        let answer = if report.frames == 0 && report.single_shots.is_empty() {
            "There is nothing to take a baseline of yet".to_owned()
        } else {
            self.view.baseline = Some(Baseline::of(report));
            let next = self.snapshot.frames.last().map_or(0, |it| it.number + 1);
            match self.send(Request::Baseline) {
                Ok(()) => "Baseline taken, and marked in the recording. B drops it.".to_owned(),
                Err(why) => format!("Baseline taken at --range {next}-, but not marked: {why}"),
            }
        };
        self.answer = Some((Instant::now(), answer));
    }

    /// The error says why the layer can't be told.
    fn send(&self, request: Request) -> Result<(), String> {
        let folder = match (&self.folder, &self.live) {
            (Some(folder), _) => folder.clone(),
            (_, Some(live)) if !live.reader.is_from_layer() => {
                return Err("the library writes this file".into());
            }
            (_, live) => {
                let file = live.as_ref().and_then(|it| growing_recording(&it.path));
                folder_of(&file.ok_or("no layer is writing this file")?).to_owned()
            }
        };
        request.send(&folder).map_err(|error| error.to_string())
    }
}

impl Watcher for Session {
    fn watch(&mut self, recording: Option<&Written>) -> ControlFlow<()> {
        let path = recording.map(|it| it.path.as_path());
        // The program goes on, and its report says what is wrong.
        if path != self.unreadable.as_deref()
            && let Err(error) = self.read(path, recording.and_then(|it| it.follower.clone()))
        {
            (self.live, self.unreadable) = (None, path.map(Path::to_owned));
            self.say(&terminal::printable(&error.to_string()));
        }
        self.show()
    }

    fn note(&mut self, text: &str) {
        self.say(text);
    }
}
