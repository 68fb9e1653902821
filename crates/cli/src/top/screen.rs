//! The terminal, from taking it over to giving it back.

use std::io::{self, IsTerminal};
use std::mem::ManuallyDrop;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, RecvTimeoutError, channel};
use std::time::Duration;

use anyhow::{Context, Result};
use ratatui::crossterm::event::{self, Event};
use ratatui::{DefaultTerminal, Frame};

pub struct Screen {
    /// Its own drop would panic if the terminal is gone.
    terminal: ManuallyDrop<DefaultTerminal>,
    events: Receiver<Event>,
    /// The thread that reads keys ends when this is gone.
    _is_wanted: Arc<()>,
}

impl Screen {
    /// It is `None` where the output is no terminal that can show one.
    pub fn open() -> Result<Option<Self>> {
        if !io::stdout().is_terminal() || std::env::var_os("TERM").is_some_and(|it| it == "dumb") {
            return Ok(None);
        }
        let terminal = ratatui::try_init()
            .inspect_err(|_| _ = ratatui::try_restore())
            .context("cannot use this terminal; for plain text, add `| cat`")?;
        let ((sender, events), is_wanted) = (channel(), Arc::new(()));
        let wanted = Arc::downgrade(&is_wanted);
        // After a hang-up, reading may never return, and the recording must still be saved.
        std::thread::spawn(move || -> io::Result<()> {
            while wanted.strong_count() > 0 {
                if event::poll(Duration::from_millis(100))? {
                    _ = sender.send(event::read()?);
                }
            }
            Ok(())
        });
        Ok(Some(Self {
            terminal: ManuallyDrop::new(terminal),
            events,
            _is_wanted: is_wanted,
        }))
    }

    pub fn draw(&mut self, draw: impl FnOnce(&mut Frame<'_>)) {
        // A terminal that is gone sends a signal too.
        _ = self.terminal.draw(draw);
    }

    /// A key or a new size, if one comes within this time.
    pub fn next_event(&self, time: Duration) -> Option<Event> {
        let event = self.events.recv_timeout(time);
        if event == Err(RecvTimeoutError::Disconnected) {
            std::thread::sleep(time);
        }
        event.ok()
    }
}

impl Drop for Screen {
    fn drop(&mut self) {
        _ = self.terminal.show_cursor();
        _ = ratatui::try_restore();
    }
}
