//! The names of one command buffer's sections.

use ash::vk::PipelineBindPoint as Point;

use super::script::{Name, Script};
use crate::objects::{Key, Objects, Subject};

/// The pipeline or shader that is bound, and its subject once a command has used it.
#[derive(Clone, Copy, Default)]
struct Bound {
    key: Option<Key>,
    name: Option<Name>,
}

#[derive(Default)]
pub struct Names {
    pub text: Vec<u8>,
    pub subjects: Vec<Subject>,
    bound: [Bound; 3],
}

impl Names {
    /// With room for as many as `script` has.
    pub fn like(script: &Script) -> Self {
        Self {
            text: Vec::with_capacity(script.text.len()),
            subjects: Vec::with_capacity(script.subjects.len()),
            ..Self::default()
        }
    }

    #[inline]
    pub fn bind(&mut self, point: Point, key: Key) {
        if let Some(bound) = self.bound(point).filter(|bound| bound.key != Some(key)) {
            (bound.key, bound.name) = (Some(key), None);
        }
    }

    /// The name of a command that runs what is bound at `point`.
    #[inline]
    pub fn program(&mut self, point: Point, objects: &Objects) -> Name {
        let bound = self.bound(point).copied().unwrap_or_default();
        bound.name.unwrap_or_else(|| {
            let verb = match point {
                Point::GRAPHICS => "draw",
                Point::COMPUTE => "dispatch",
                _ => "trace rays",
            };
            let program = bound.key.and_then(|key| objects.get_by_key(key));
            let name = self.subject(Subject::Program(verb, program));
            if let Some(bound) = self.bound(point) {
                bound.name = Some(name);
            }
            name
        })
    }

    /// A name of our own, which is short.
    #[inline]
    pub fn fixed(&mut self, text: &str) -> Name {
        let (start, len) = (self.text.len() as u32, text.len() as u16);
        self.text.extend_from_slice(text.as_bytes());
        Name::Text { start, len }
    }

    pub fn subject(&mut self, subject: Subject) -> Name {
        self.subjects.push(subject);
        Name::Subject(self.subjects.len() as u32 - 1)
    }

    #[inline]
    fn bound(&mut self, point: Point) -> Option<&mut Bound> {
        match point {
            Point::GRAPHICS => Some(&mut self.bound[0]),
            Point::COMPUTE => Some(&mut self.bound[1]),
            Point::RAY_TRACING_KHR => Some(&mut self.bound[2]),
            _ => None,
        }
    }
}
