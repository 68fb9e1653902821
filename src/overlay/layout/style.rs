//! The panel's sizes and colours.

/// sRGB with straight alpha.
pub(in crate::overlay) type Color = [u8; 4];

pub(super) const PANEL: Color = [13, 15, 20, 230];
pub(super) const WELL: Color = [7, 8, 11, 255];
pub(super) const TEXT: Color = [236, 239, 244, 255];
pub(super) const SOFT_TEXT: Color = [190, 197, 209, 255];
pub(super) const DIM_TEXT: Color = [146, 155, 171, 255];
pub(super) const RULE: Color = [66, 73, 88, 255];
pub(super) const TRACK: Color = [47, 52, 63, 255];
pub(super) const INTERVAL: Color = [50, 56, 69, 255];
pub(super) const HITCH_INTERVAL: Color = [128, 104, 70, 255];
// Orange and sky blue differ for every kind of colour blindness, and the marks differ in shape too.
pub(super) const WARNING: Color = [255, 176, 59, 255];
pub(super) const COMPILE: Color = [110, 198, 255, 255];

pub(super) const HITCH_MARK: char = '▼';
pub(super) const COMPILE_MARK: char = '◆';

/// A label's colour, lightened if it would vanish into the panel.
pub(super) fn label_color([red, green, blue]: [u8; 3]) -> Color {
    const DARKEST: u32 = 80;
    let lightness = (3 * u32::from(red) + 6 * u32::from(green) + u32::from(blue)) / 10;
    let lift = |channel: u8| channel.saturating_add(DARKEST.saturating_sub(lightness) as u8);
    [lift(red), lift(green), lift(blue), 255]
}

/// Sets a band of the graph apart from the one below, when their labels have the same colour.
pub(super) fn shade([red, green, blue, alpha]: Color) -> Color {
    let darken = |channel: u8| channel - channel / 3;
    [darken(red), darken(green), darken(blue), alpha]
}

/// Sizes in whole pixels, so that nothing is blurred at any scale.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(in crate::overlay) struct Metrics {
    /// The width of a character.
    pub cell: i32,
    /// The height of a line of text.
    pub line: i32,
    /// The thickness of a rule.
    pub stroke: i32,
    /// The space between blocks, and around the panel.
    pub gap: i32,
}

impl Metrics {
    pub fn new(scale: f32) -> Self {
        let cell = (7.0 * scale).round() as i32;
        Self {
            cell,
            line: (16 * cell + 3) / 7,
            stroke: ((cell + 2) / 7).max(1),
            gap: cell + cell / 7,
        }
    }

    /// The width of a character of the frame times at the top.
    pub fn large_cell(self) -> i32 {
        (3 * self.cell + 1) / 2
    }

    /// All that the panel can show besides names, with the width of each character.
    pub fn alphabet(self) -> impl Iterator<Item = (char, i32)> {
        let small = (' '..='~')
            .chain("µ–…×╌■".chars())
            .chain([HITCH_MARK, COMPILE_MARK]);
        let large = "0123456789.>–"
            .chars()
            .map(move |digit| (digit, self.large_cell()));
        small
            .map(move |character| (character, self.cell))
            .chain(large)
    }

    /// From the top of a line to its baseline.
    pub fn ascent(self) -> i32 {
        (self.line + cap_height(self.cell) + 1) / 2 - self.stroke
    }
}

/// The height of digits and capitals in text whose characters are `advance` wide.
pub(in crate::overlay) fn cap_height(advance: i32) -> i32 {
    (9 * advance + 3) / 7
}
