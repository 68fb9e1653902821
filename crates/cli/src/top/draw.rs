//! The screen, from top to bottom.

use std::cmp::Reverse;
use std::time::Duration;

use ash_profiler::Report;
use ash_profiler_core::report::FrameVerdict;
use ash_profiler_core::report::text::{
    Column, branches, counted, heap_phrase, hitch_causes, hitch_headline, pacing_line, per_second,
    printable, section_notes,
};
use ash_profiler_core::report::units::{Change, ShortBytes, ShortTime};
use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::{Color, Style, Stylize};
use ratatui::text::{Line, Span};
use ratatui::widgets::{Paragraph, Sparkline, SparklineBar};
use unicode_width::UnicodeWidthStr;

use super::baseline::{gpu_time, ratio, roots};
use super::live::Snapshot;
use super::rows::{Row, details, rows};
use super::view::{Order, View};

const KEYS: &str = "q quit  p pause  b baseline  f freeze  s sort  / search  ←→ fold  enter open";
/// Columns give way in this order, until names have this much room.
const SPARE_COLUMNS: [&str; 6] = ["self", "median", "max", "p95", "samples", "calls"];
const NAME_WIDTH: usize = 40;
const CHANGE_WIDTH: usize = 8;
/// A smaller change gets no colour.
const NOTABLE_CHANGE: f64 = 0.05;

pub struct Status<'a> {
    /// Why nothing new comes, if so.
    pub state: Option<&'a str>,
    pub message: &'a str,
}

pub fn draw(frame: &mut Frame<'_>, snapshot: &Snapshot, view: &mut View, status: &Status<'_>) {
    let Rect { width, height, .. } = frame.area();
    let (report, width) = (&snapshot.report, usize::from(width));
    let mut head = head(snapshot, view, status, width);
    // The verdict's length changes, and the table must not jump.
    head.resize(if width < 160 { 4 } else { 3 }, Line::default());
    head.push(times(report, view));
    let mut foot = troubles(snapshot, width, usize::from(height / 6));
    foot.push(match view.is_typing {
        true => format!("Search: {}▏", printable(&format!("/{}", view.search), 60)).into(),
        false => Line::from(status.message),
    });
    foot.push(KEYS.dim().into());

    let graph_height = if height < 20 { 0 } else { (height / 8).min(6) };
    let areas = Layout::vertical([
        Constraint::Length(head.len() as u16),
        Constraint::Length(graph_height),
        Constraint::Min(3),
        Constraint::Length(foot.len() as u16),
    ]);
    let [top, graph, table, bottom] = areas.areas(frame.area());
    frame.render_widget(Paragraph::new(head), top);
    draw_graph(frame, graph, snapshot);
    frame.render_widget(Paragraph::new(tree(report, view, table)), table);
    frame.render_widget(Paragraph::new(foot), bottom);

    if anstream::AutoStream::choice(&std::io::stdout()) == anstream::ColorChoice::Never {
        (frame.buffer_mut().content.iter_mut()).for_each(|cell| cell.fg = Color::Reset);
    }
}

fn head(snapshot: &Snapshot, view: &View, status: &Status<'_>, width: usize) -> Vec<Line<'static>> {
    let (report, frame) = (&snapshot.report, &snapshot.report.frame);
    let mut title = Line::default();
    for state in status
        .state
        .into_iter()
        .chain(view.is_frozen.then_some("frozen"))
    {
        title.extend([format!(" {state} ").reversed(), " ".into()]);
    }
    if !snapshot.program.is_empty() {
        let rate = frame.interval.map(|interval| match frame.has_steps() {
            true => format!("{} steps a second, ", per_second(interval.mean)),
            false => format!("{} fps, ", per_second(interval.mean)),
        });
        let (name, count) = (
            printable(&snapshot.program, 24),
            counted(report.frames, frame.noun()),
        );
        title.push_span(format!("{name}: {}{count}", rate.unwrap_or_default()).bold());
        if !report.device.name.is_empty() {
            let room = width.saturating_sub(title.width() + 2).max(8);
            title.push_span(format!("  {}", printable(&report.device.name, room)).dim());
        }
    }
    let verdict = FrameVerdict::of(frame);
    let verdict = verdict.map(|it| format!("{}: {}", it.title, it.reason(&report.threads)));
    let mut lines = vec![title];
    lines.extend(verdict.iter().flat_map(|text| wrapped(text, "", width)));
    lines
}

fn times(report: &Report, view: &View) -> Line<'static> {
    let (frame, baseline) = (&report.frame, view.baseline.as_ref());
    let times = [
        (
            frame.noun(),
            frame.interval.map(|it| it.mean),
            baseline.and_then(|it| it.interval),
        ),
        ("GPU", gpu_time(report), baseline.and_then(|it| it.gpu)),
        ("GPU idle", frame.gpu_idle.map(|it| it.mean), None),
    ];
    let mut line = Line::default();
    for (label, now, then) in times {
        if let Some(time) = now {
            line.push_span(format!("{label} {} ", ShortTime(time)));
            line.extend(ratio(now, then).map(|ratio| change(ratio, 0)));
            line.push_span("  ");
        }
    }
    line
}

/// A bar for each frame, the latest on the right, and beside them the time at the top.
fn draw_graph(frame: &mut Frame<'_>, area: Rect, snapshot: &Snapshot) {
    let scale_width = Constraint::Length(ShortTime::WIDTH as u16 + 1);
    let [scale, plot] = Layout::horizontal([scale_width, Constraint::Fill(1)]).areas(area);
    let first = snapshot.frames.len().saturating_sub(plot.width.into());
    let shown = &snapshot.frames[first..];
    let mut times = Vec::from_iter(shown.iter().filter_map(|it| it.interval));
    times.sort_unstable();
    let Some(&longest) = times.last() else {
        return;
    };
    // One long frame must not flatten the others.
    let most = longest.min(times[times.len() / 2].saturating_mul(4)).max(1);
    let eighths = 8 * u64::from(plot.height);
    let bars = shown.iter().map(|it| {
        let is_hitch = (snapshot.report.hitches.iter()).any(|hitch| hitch.frame == it.number);
        let color = if is_hitch { Color::Red } else { Color::Cyan };
        let height = it.interval.map(|time| {
            ((time.min(most) as f64 / most as f64 * eighths as f64).round() as u64).max(1)
        });
        SparklineBar::from(height).style(Style::new().fg(color))
    });
    frame.render_widget(
        ShortTime(Duration::from_nanos(most)).to_string().dim(),
        scale,
    );
    frame.render_widget(Sparkline::default().max(eighths).data(bars), plot);
}

/// The table's titles, and the lines around the selected row that fit.
fn tree(report: &Report, view: &mut View, area: Rect) -> Vec<Line<'static>> {
    let (width, height) = (
        usize::from(area.width),
        usize::from(area.height).saturating_sub(1),
    );
    let mut columns = Column::all_for(report, roots(report));
    if report.frame.is_from_layer() {
        // Only waits have one.
        columns.retain(|it| it.title != "CPU mean");
    }
    let change_width = if view.baseline.is_some() {
        CHANGE_WIDTH
    } else {
        0
    };
    let room = |columns: &[&Column]| {
        width.saturating_sub(columns.iter().map(|it| it.width).sum::<usize>() + change_width)
    };
    for spare in SPARE_COLUMNS {
        if room(&columns) < NAME_WIDTH {
            columns.retain(|it| it.title != spare);
        }
    }
    let room = room(&columns);
    let cells = |text: &dyn Fn(&Column) -> String| -> String {
        columns
            .iter()
            .map(|it| format!("{:>1$}", text(it), it.width))
            .collect()
    };

    let rows = rows(report, view);
    let selected = rows
        .iter()
        .position(|row| Some(row.key) == view.selected)
        .unwrap_or(0);
    let branches = branches(rows.iter().map(|row| row.depth));
    let lines_of = |place: usize| {
        let (row, mark) = (&rows[place], if place == selected { ">" } else { " " });
        let lead = format!("{mark}{}", branches[place].lead);
        let label = label(report, row, room.saturating_sub(lead.width()));
        let text = padded(&(lead + &label), room) + &cells(&|it| it.text(row.section));
        let mut line = Line::from(text);
        line.extend(view.baseline.as_ref().map(|baseline| match row.ratio {
            Some(ratio) => change(ratio, CHANGE_WIDTH),
            None if baseline.has(row.key) || row.section.frequency == 0.0 => {
                format!("{:>CHANGE_WIDTH$}", "-").into()
            }
            None => format!("{:>CHANGE_WIDTH$}", "new").into(),
        }));
        let mut lines = vec![if place == selected {
            line.reversed()
        } else {
            line
        }];
        if view.opened.contains(&row.key) {
            let details = details(report, row.section, &label);
            lines.extend(
                details
                    .iter()
                    .flat_map(|text| wrapped(text, "      ", width))
                    .map(Line::dim),
            );
        }
        lines
    };
    // The first row on the screen moves no more than it must.
    let last_page = rows.len().saturating_sub(height);
    let mut first = (view.scroll.min(last_page)).clamp(selected.saturating_sub(height), selected);
    let height_from = |first| {
        (first..=selected)
            .map(|it| lines_of(it).len())
            .sum::<usize>()
    };
    if (1..height).contains(&selected) && height_from(0) <= height {
        first = 0;
    }
    while first < selected && height_from(first) > height {
        first += 1;
    }
    let titles = padded(&table_title(report, view), room) + &cells(&|it| it.title.to_owned());
    let change = view
        .baseline
        .as_ref()
        .map(|_| format!("{:>CHANGE_WIDTH$}", "change"));
    let mut lines = vec![Line::from(titles + &change.unwrap_or_default()).bold()];
    lines.extend((first..rows.len()).flat_map(lines_of).take(height));
    view.scroll = first;
    lines
}

fn table_title(report: &Report, view: &View) -> String {
    let noun = match report.frames {
        0 if !report.single_shots.is_empty() => "single-shot",
        _ if report.frame.has_steps() => "kernel",
        _ => "section",
    };
    let order = match view.order {
        Order::Usual => "",
        Order::Time => ", by time",
        Order::Name => ", by name",
        Order::Change => ", by change",
    };
    match view.search.is_empty() {
        true => format!(" {noun}{order}"),
        false => format!(" {noun}{order}, with \"{}\"", printable(&view.search, 12)),
    }
}

/// Its name, and its notes if they fit.
fn label(report: &Report, row: &Row<'_>, room: usize) -> String {
    let fold = if row.is_folded { " [+]" } else { "" };
    let name = printable(&row.section.name, room.saturating_sub(fold.len()).max(4)) + fold;
    let notes = section_notes(report, row.section, row.parent.1).join(", ");
    match notes.is_empty() || name.width() + notes.width() + 3 > room {
        true => name,
        false => format!("{name} ({notes})"),
    }
}

/// Always `height` lines: memory, losses, and the latest hitches with their causes.
fn troubles(snapshot: &Snapshot, width: usize, height: usize) -> Vec<Line<'static>> {
    let report = &snapshot.report;
    let (mut lines, noun) = (Vec::new(), report.frame.noun());
    if let Some(memory) = &report.memory {
        let now = ShortBytes(snapshot.allocated_bytes);
        lines.push(match memory.heaps.iter().find(|it| it.is_over_budget()) {
            Some(heap) => Line::from(format!(
                "memory: {now}; over its budget in {}",
                heap_phrase(heap)
            ))
            .yellow(),
            None => {
                let (peak, all) = (
                    ShortBytes(memory.peak_bytes),
                    counted(memory.allocations, "allocation"),
                );
                format!("memory: {now} now, {peak} at the peak; {all} so far").into()
            }
        });
    }
    if !report.lost.is_empty() {
        let losses = report
            .lost
            .iter()
            .map(|it| format!("{} ({})", it.cause, it.count));
        lines.push(Line::from(format!("lost: {}", Vec::from_iter(losses).join(", "))).yellow());
    }
    let mut hitches = Vec::from_iter(&report.hitches);
    hitches.sort_by_key(|hitch| Reverse(hitch.frame));
    let hitches = hitches.into_iter().map(|hitch| {
        let causes = hitch_causes(hitch, noun).join(" ");
        format!("hitch: {}: {causes}", hitch_headline(hitch, noun))
    });
    let pacing = pacing_line(report).map(|line| format!("uneven pacing: {line}"));
    for (index, text) in pacing.into_iter().chain(hitches).enumerate() {
        let own = wrapped(text.trim_end_matches([':', ' ']), "", width);
        if index > 0 && lines.len() + own.len() > height {
            break;
        }
        lines.extend(own.into_iter().map(Line::yellow));
    }
    lines.resize(height, Line::default());
    lines
}

fn change(ratio: f64, width: usize) -> Span<'static> {
    let span = Span::from(format!("{:>width$}", Change(ratio).to_string()));
    match ratio - 1.0 {
        NOTABLE_CHANGE.. => span.red(),
        fall if fall <= -NOTABLE_CHANGE => span.green(),
        _ => span,
    }
}

fn padded(text: &str, width: usize) -> String {
    let text = printable(text, width.max(4));
    format!("{text}{:1$}", "", width.saturating_sub(text.width()))
}

fn wrapped(text: &str, indent: &str, width: usize) -> Vec<Line<'static>> {
    let further = format!("{indent}  ");
    let options = textwrap::Options::new(width)
        .initial_indent(indent)
        .subsequent_indent(&further);
    Vec::from_iter(
        textwrap::wrap(text, options)
            .into_iter()
            .map(|it| it.into_owned().into()),
    )
}
