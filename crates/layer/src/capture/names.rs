//! The names of one command buffer's sections, and the pipelines that it uses.

use std::collections::HashMap;

use ash::vk::PipelineBindPoint as Point;
use foldhash::fast::FixedState;

use super::script::{Name, Script};
use crate::objects::{Key, Objects, Subject};

/// The pipeline or shader that is bound, and its subject once a command has used it.
#[derive(Clone, Copy, Default)]
struct Bound {
    key: Option<Key>,
    subject: Option<u32>,
}

#[derive(Default)]
pub struct Names {
    pub text: Vec<u8>,
    pub subjects: Vec<Subject>,
    bound: [Bound; 3],
    /// The subject of each pipeline so far. None can be destroyed while the buffer is in use.
    programs: HashMap<(Point, Option<Key>), u32, FixedState>,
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
            (bound.key, bound.subject) = (Some(key), None);
        }
    }

    /// The subject of a command that runs what is bound at `point`.
    #[inline]
    pub fn program(&mut self, point: Point, objects: &Objects) -> u32 {
        let bound = self.bound(point).copied().unwrap_or_default();
        (bound.subject).unwrap_or_else(|| self.look_up(point, bound.key, objects))
    }

    /// The compute pipeline or shader that is bound.
    pub fn bound_kernel(&self) -> Option<Key> {
        self.bound[1].key
    }

    /// That of the graphics pipeline, if a command has used it since it was bound.
    #[inline(always)]
    pub fn drawing_with(&self) -> Option<u32> {
        self.bound[0].subject
    }

    #[inline(never)]
    fn look_up(&mut self, point: Point, key: Option<Key>, objects: &Objects) -> u32 {
        let subject = self.programs.get(&(point, key)).copied();
        let subject = subject.unwrap_or_else(|| {
            let verb = match point {
                Point::GRAPHICS => "draw",
                Point::COMPUTE => "dispatch",
                _ => "trace rays",
            };
            let program = key.and_then(|key| objects.get_by_key(key));
            let subject = self.subject(Subject::Program(verb, program));
            self.programs.insert((point, key), subject);
            subject
        });
        if let Some(bound) = self.bound(point) {
            bound.subject = Some(subject);
        }
        subject
    }

    /// A name of our own, which is short.
    #[inline]
    pub fn fixed(&mut self, text: &str) -> Name {
        let (start, len) = (self.text.len() as u32, text.len() as u16);
        self.text.extend_from_slice(text.as_bytes());
        Name::Text { start, len }
    }

    pub fn subject(&mut self, subject: Subject) -> u32 {
        self.subjects.push(subject);
        self.subjects.len() as u32 - 1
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
