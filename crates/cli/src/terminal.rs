//! Results on standard output, and messages on standard error. Both lose their colour unless they
//! go to a terminal.

use std::fmt::Display;
use std::io::{ErrorKind, Write};

use anstyle::{AnsiColor, Style};
use anyhow::{Context, Result};
use ash_profiler_core::report::text::{Role, Text};

pub const TITLE: Style = Style::new().bold();
pub const FAINT: Style = Style::new().dimmed();
pub const GOOD: Style = AnsiColor::Green.on_default();
pub const WARNING: Style = AnsiColor::Yellow.on_default();
pub const BAD: Style = AnsiColor::Red.on_default().bold();

/// The text with the colour of each part's role.
pub fn styled(text: &Text) -> String {
    let styled = text.parts().map(|(role, part)| {
        let style = match role {
            Role::Plain => Style::new(),
            Role::Title => TITLE,
            Role::Warning => WARNING.bold(),
            Role::Faint => FAINT,
            Role::Bar => AnsiColor::Cyan.on_default(),
            Role::Good => GOOD,
            Role::Bad => BAD,
            Role::Notable => WARNING,
        };
        format!("{style}{part}{style:#}")
    });
    styled.collect()
}

/// The columns of standard output, if that is a terminal.
pub fn width() -> Option<usize> {
    let (_, columns) = console::Term::stdout().size_checked()?;
    Some(columns.into())
}

/// Prints styled text and a newline.
pub fn print(text: &str) -> Result<()> {
    print_to(anstream::stdout(), text)
}

/// The same, for output that goes on and on. Gives whether anyone still reads it.
pub fn print_while_read(text: &str) -> bool {
    writeln!(anstream::stdout(), "{text}").is_ok()
}

/// Prints data for another program, byte for byte, and a newline.
pub fn print_data(text: &str) -> Result<()> {
    print_to(std::io::stdout(), text)
}

fn print_to(mut out: impl Write, text: &str) -> Result<()> {
    match writeln!(out, "{text}").and_then(|()| out.flush()) {
        // A reader such as `head` has seen enough.
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        result => result.context("cannot write to standard output"),
    }
}

pub fn note(message: impl Display) {
    _ = writeln!(anstream::stderr(), "{message}");
}

pub fn warn(message: impl Display) {
    _ = writeln!(anstream::stderr(), "{WARNING}warning:{WARNING:#} {message}");
}

pub fn error(error: &anyhow::Error) {
    // A parser's message may quote the file.
    let lines: Vec<_> = format!("{error:#}").lines().map(printable_line).collect();
    let message = lines.join("\n");
    _ = writeln!(anstream::stderr(), "{BAD}error:{BAD:#} {message}");
}

fn printable_line(line: &str) -> String {
    match line {
        "" => String::new(),
        line => ash_profiler_core::report::text::printable(line, 500),
    }
}

/// A user's text, with nothing in it that a terminal would obey.
pub fn printable(text: &str) -> String {
    ash_profiler_core::report::text::printable(text, 200)
}
