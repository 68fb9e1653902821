//! A report's tree as a list.

use ash_profiler::{Report, SectionReport};

pub struct Node<'a> {
    /// Its names, from the top of the tree down.
    pub path: Vec<&'a str>,
    /// An index into the same list.
    pub parent: Option<usize>,
    pub section: &'a SectionReport,
}

/// Every section, each before its children.
pub fn nodes(roots: &[SectionReport]) -> Vec<Node<'_>> {
    fn visit<'a>(siblings: &'a [SectionReport], parent: Option<usize>, list: &mut Vec<Node<'a>>) {
        for section in siblings {
            let above = parent.map_or(&[][..], |parent| &list[parent].path);
            let path = [above, &[&section.name]].concat();
            list.push(Node {
                path,
                parent,
                section,
            });
            visit(&section.children, Some(list.len() - 1), list);
        }
    }
    let mut list = Vec::new();
    visit(roots, None, &mut list);
    list
}

/// A path as a budget writes it: `/` between names, and `\` before a `/` or `\` inside one.
pub fn path_text(path: &[impl AsRef<str>]) -> String {
    let mut text = String::new();
    for name in path {
        push_name(&mut text, name.as_ref());
        text.push('/');
    }
    text.pop();
    text
}

/// Adds one name of a [`path_text`].
pub fn push_name(path: &mut String, name: &str) {
    match name.bytes().any(|byte| matches!(byte, b'/' | b'\\')) {
        true => *path += &name.replace('\\', r"\\").replace('/', r"\/"),
        false => *path += name,
    }
}

/// The reverse of [`path_text`]. Any other `\` stands for itself.
pub fn parse_path(text: &str) -> Vec<String> {
    let (mut path, mut name) = (Vec::new(), String::new());
    let mut characters = text.chars().peekable();
    while let Some(character) = characters.next() {
        match character {
            '/' => path.push(std::mem::take(&mut name)),
            '\\' => name.push(
                characters
                    .next_if(|next| r"\/".contains(*next))
                    .unwrap_or('\\'),
            ),
            other => name.push(other),
        }
    }
    path.push(name);
    path
}

/// The name of the added queue that a section ran on.
pub fn queue_name<'a>(report: &'a Report, section: &SectionReport) -> Option<&'a str> {
    Some(&report.queues.get(section.queue?)?.name)
}
