//! What ends a run's frames.

/// What ends a frame.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum FrameEnd {
    /// The program's call of `end_frame`.
    #[default]
    Call,
    /// A present to the main window.
    Present,
    /// A frame marker of the program's.
    Marker,
    /// The end of the outermost queue label.
    Label,
    /// A wait of the program's for its submits.
    Wait,
    /// Each submit.
    Submit,
}

impl FrameEnd {
    /// Those that the layer can see, the best first.
    #[doc(hidden)]
    pub const SIGNS: [Self; 5] = [
        Self::Present,
        Self::Marker,
        Self::Label,
        Self::Wait,
        Self::Submit,
    ];

    /// The name in the JSON and in `--frame-end`.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Call => "call",
            Self::Present => "present",
            Self::Marker => "marker",
            Self::Label => "label",
            Self::Wait => "wait",
            Self::Submit => "submit",
        }
    }

    /// Whether the frames show nothing, so that reports call them steps.
    pub const fn makes_steps(self) -> bool {
        matches!(self, Self::Label | Self::Wait | Self::Submit)
    }

    /// `frame` or `step`.
    #[doc(hidden)]
    pub const fn noun(self) -> &'static str {
        if self.makes_steps() { "step" } else { "frame" }
    }

    #[doc(hidden)]
    pub fn sign_named(name: &str) -> Option<Self> {
        Self::SIGNS.into_iter().find(|sign| sign.name() == name)
    }
}
