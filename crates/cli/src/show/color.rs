//! Colours the library's text, which is blocks with a title line each and blank lines between them.

use anstyle::{AnsiColor, Style};

use crate::terminal::{FAINT, TITLE, WARNING};

const BAR: Style = AnsiColor::Cyan.on_default();
/// How the titles start of the blocks that tell of trouble.
const WARNINGS: [&str; 3] = ["hitches", "lost", "note"];

pub fn styled(report: &str) -> String {
    let mut out = String::with_capacity(2 * report.len());
    for block in report.split_inclusive("\n\n") {
        let (title, body) = block.split_at(block.find('\n').unwrap_or(block.len()));
        let warns = WARNINGS.iter().any(|start| title.starts_with(start));
        let style = if warns { WARNING.bold() } else { TITLE };
        out += &format!("{style}{title}{style:#}");

        let mut current = Style::new();
        for character in body.chars() {
            let style = match character {
                '│' | '├' | '└' | '─' => FAINT,
                '█'..='▏' => BAR,
                _ => Style::new(),
            };
            if style != current {
                out += &format!("{current:#}{style}");
                current = style;
            }
            out.push(character);
        }
        out += &format!("{current:#}");
    }
    out
}
