//! What a buffer's commands have done since the last boundary, and the push constants that are set.

use ash_profiler_core::model::MAX_PUSH_WORDS;

use super::script::{Event, Fact};

#[derive(Default)]
pub struct Tally {
    counts: [u64; Fact::ALL.len()],
    /// A bit for each fact that has been added to, and for each that is partly unknown.
    touched: u16,
    unknown: u16,
}

impl Tally {
    /// `None` is an amount that only the GPU knows.
    #[inline]
    pub fn add(&mut self, fact: Fact, count: Option<u64>) {
        self.touched |= fact.bit();
        match count.and_then(|count| self.counts[fact as usize].checked_add(count)) {
            Some(sum) => self.counts[fact as usize] = sum,
            None => self.unknown |= fact.bit(),
        }
    }

    #[inline(always)]
    pub fn add_draw(&mut self, vertices: u64) {
        self.counts[Fact::Draws as usize] += 1;
        self.touched |= Fact::Draws.bit();
        self.add(Fact::Vertices, Some(vertices));
    }

    pub fn add_unknown(&mut self, facts: impl IntoIterator<Item = Fact>) {
        facts.into_iter().for_each(|fact| self.add(fact, None));
    }

    /// Whether it has more than binds and, unless those count, barriers.
    #[inline]
    pub fn has_work(&self, barriers_count: bool) -> bool {
        let barriers = Fact::Barriers.bit() * u16::from(!barriers_count);
        self.touched & !(Fact::PipelineBinds.bit() | barriers) != 0
    }

    /// Starts afresh.
    #[inline]
    pub fn move_to(&mut self, events: &mut Vec<Event>) {
        while self.touched != 0 {
            let fact = Fact::ALL[self.touched.trailing_zeros() as usize];
            self.touched &= !fact.bit();
            let count = std::mem::take(&mut self.counts[fact as usize]);
            events.push(match self.unknown & fact.bit() {
                0 => Event::Fact(fact, count),
                _ => Event::Unknown(fact),
            });
        }
        self.unknown = 0;
    }
}

/// Those of compute shaders.
#[derive(Default)]
pub struct PushConstants {
    /// It is empty until the first push.
    words: Vec<u32>,
    /// A bit for each word that has been pushed.
    pushed: u64,
    have_changed: bool,
}

impl PushConstants {
    #[inline]
    pub fn push(&mut self, offset: u32, bytes: &[u8]) {
        self.words.resize(MAX_PUSH_WORDS, 0);
        for (word, value) in (offset as usize / 4..MAX_PUSH_WORDS).zip(bytes.as_chunks().0) {
            self.words[word] = u32::from_ne_bytes(*value);
            self.pushed |= 1 << word;
        }
        self.have_changed = true;
    }

    /// A bit for each word that has been pushed, and all the words.
    pub fn words(&self) -> (u64, &[u32]) {
        (self.pushed, &self.words)
    }

    /// Before a dispatch: adds the words to the script's, if they have changed.
    #[inline]
    pub fn note_in(&mut self, words: &mut Vec<u32>, events: &mut Vec<Event>) {
        if std::mem::take(&mut self.have_changed) && self.pushed != 0 {
            let (start, pushed) = (words.len() as u32, self.pushed);
            words.extend_from_slice(&self.words[..=pushed.ilog2() as usize]);
            events.push(Event::Pushed { start, pushed });
        }
    }
}
