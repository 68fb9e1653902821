//! What the user has chosen to see, and the keys that change it.

use std::collections::HashSet;

use ratatui::crossterm::event::KeyCode;

use super::baseline::{Baseline, Key};

const PAGE: usize = 10;

#[derive(Default)]
pub struct View {
    pub folded: HashSet<Key>,
    /// These rows say what they are.
    pub opened: HashSet<Key>,
    /// Without one, it is the first row.
    pub selected: Option<Key>,
    /// How many lines of the table are above the screen.
    pub scroll: usize,
    pub order: Order,
    pub search: String,
    pub is_typing: bool,
    pub is_frozen: bool,
    pub baseline: Option<Baseline>,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Order {
    /// As `show` has them.
    #[default]
    Usual,
    Time,
    Name,
    Change,
}

/// A row that is on the list, and its parent.
pub type Listed = (Key, Key);

impl View {
    pub fn type_in(&mut self, key: KeyCode) {
        match key {
            KeyCode::Char(letter) => self.search.push(letter),
            KeyCode::Backspace => _ = self.search.pop(),
            KeyCode::Esc => (self.search, self.is_typing) = Default::default(),
            KeyCode::Enter | KeyCode::Up | KeyCode::Down => self.is_typing = false,
            _ => {}
        }
    }

    pub fn press(&mut self, key: KeyCode, rows: &[Listed]) {
        match key {
            KeyCode::Char('/') => (self.search, self.is_typing) = (String::new(), true),
            KeyCode::Esc => self.search.clear(),
            KeyCode::Char('f' | ' ') => self.is_frozen ^= true,
            KeyCode::Char('B') => self.baseline = None,
            KeyCode::Char('s') => {
                self.order = match self.order {
                    Order::Usual => Order::Time,
                    Order::Time => Order::Name,
                    Order::Name if self.baseline.is_some() => Order::Change,
                    Order::Name | Order::Change => Order::Usual,
                }
            }
            _ if !rows.is_empty() => self.press_on_row(key, rows),
            _ => {}
        }
    }

    fn press_on_row(&mut self, key: KeyCode, rows: &[Listed]) {
        let place = rows.iter().position(|row| Some(row.0) == self.selected);
        let (place, last) = (place.unwrap_or(0), rows.len() - 1);
        let (row, parent) = rows[place];
        let shows_children = rows.get(place + 1).is_some_and(|next| next.1 == row);
        let mut target = place;
        match key {
            KeyCode::Up | KeyCode::Char('k') => target = place.saturating_sub(1),
            KeyCode::Down | KeyCode::Char('j') => target += 1,
            KeyCode::PageUp => target = place.saturating_sub(PAGE),
            KeyCode::PageDown => target += PAGE,
            KeyCode::Home => target = 0,
            KeyCode::End => target = last,
            KeyCode::Left | KeyCode::Char('h') if shows_children => _ = self.folded.insert(row),
            KeyCode::Left | KeyCode::Char('h') => {
                target = rows.iter().position(|it| it.0 == parent).unwrap_or(place);
            }
            KeyCode::Right | KeyCode::Char('l') => _ = self.folded.remove(&row),
            KeyCode::Enter => _ = self.opened.remove(&row) || self.opened.insert(row),
            _ => return,
        }
        self.selected = Some(rows[target.min(last)].0);
    }
}
