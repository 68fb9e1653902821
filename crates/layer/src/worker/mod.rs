//! A thread for each device that does work. It turns what the program did into a recording.

mod draft;
mod frames;
mod message;
mod output;
mod times;
mod tree;

use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::SeqCst};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use ash_profiler_core::clock::Clock;
use ash_profiler_core::model::{LossCause, Losses, ThreadInfo};
use ash_profiler_core::quirks::Quirks;
use ash_profiler_core::settings::Settings;

use self::frames::Frames;
pub use self::message::{Compile, Message, Submit, Wait};
use self::output::Output;
use crate::options::Options;
use crate::process::{self, contained, lock};

/// The worker looks for work this often, because waking it would cost the program a system call.
const POLL_INTERVAL: Duration = Duration::from_millis(10);
/// The most that may wait for the worker, by [`Message::weight`].
const MAX_BACKLOG: usize = 8 << 20;

/// What the worker needs to know of the device.
pub struct About {
    pub options: Options,
    pub quirks: Quirks,
    /// Asks the driver for `timestampPeriod`, which some keep changing.
    pub period: Box<dyn Fn() -> f32 + Send + Sync>,
    /// Keeps the first place among the queues, whose times head the report, for a graphics queue.
    pub can_present: bool,
}

struct Shared {
    about: About,
    settings: Settings,
    clock: Clock,
    losses: Arc<Losses>,
    backlog: AtomicUsize,
    /// Nothing more is wanted.
    closed: AtomicBool,
}

/// The program's side of the worker.
pub struct Worker {
    shared: Arc<Shared>,
    sender: Sender<Message>,
    left_out: AtomicBool,
    compiles: AtomicU64,
    /// A forked child has a copy of all this, but not the thread.
    process: u32,
    state: Mutex<State>,
}

enum State {
    /// Many devices are made only to be looked at, and get neither a thread nor a file.
    NotStarted(Receiver<Message>),
    Running(JoinHandle<()>),
    Finished,
}

impl Worker {
    pub fn new(about: About) -> Self {
        let (sender, receiver) = channel();
        Self {
            shared: Arc::new(Shared {
                about,
                settings: Settings::default(),
                clock: Clock::start(),
                losses: Arc::default(),
                backlog: AtomicUsize::new(0),
                closed: AtomicBool::new(false),
            }),
            sender,
            left_out: AtomicBool::new(false),
            compiles: AtomicU64::new(0),
            process: std::process::id(),
            state: Mutex::new(State::NotStarted(receiver)),
        }
    }

    pub fn now(&self) -> u64 {
        self.shared.clock.check()
    }

    pub fn losses(&self) -> &Losses {
        &self.shared.losses
    }

    pub fn next_compile_id(&self) -> u64 {
        self.compiles.fetch_add(1, SeqCst)
    }

    /// Adds a name to `names` as UTF-8 of a bounded length, and gives its start and length.
    #[inline]
    pub fn push_name(&self, names: &mut Vec<u8>, name: &[u8]) -> (u32, u16) {
        self.shared.push_name(names, name)
    }

    pub fn has_room(&self) -> bool {
        !self.shared.closed.load(SeqCst) && self.shared.backlog.load(SeqCst) < MAX_BACKLOG
    }

    /// Gives `false` if the message had to be left out.
    pub fn send(&self, message: Message) -> bool {
        let has_room = self.has_room();
        match has_room {
            true => self.send_regardless(message),
            false => self.leave_out(),
        }
        has_room
    }

    pub fn send_regardless(&self, message: Message) {
        let notice = self
            .left_out
            .swap(false, SeqCst)
            .then_some(Message::LeftOut);
        for message in notice.into_iter().chain([message]) {
            self.shared.backlog.fetch_add(message.weight(), SeqCst);
            // It fails only when the worker has finished.
            _ = self.sender.send(message);
        }
    }

    pub fn submitted(&self, submit: Submit, began: u64) {
        if matches!(submit.results, Err(LossCause::LayerBacklog)) && !self.has_room() {
            self.leave_out();
        } else {
            let (time, thread) = (began..self.now(), ThreadInfo::current());
            self.send_regardless(Message::Submit(submit, time, thread));
        }
        self.start();
    }

    fn leave_out(&self) {
        if !self.shared.closed.load(SeqCst) {
            self.left_out.store(true, SeqCst);
            self.losses().count(LossCause::LayerBacklog);
        }
    }

    /// The file is created here and now, so that it exists however soon the program dies.
    fn start(&self) {
        let mut state = lock(&self.state);
        if !matches!(*state, State::NotStarted(_)) {
            return;
        }
        let State::NotStarted(messages) = std::mem::replace(&mut *state, State::Finished) else {
            return;
        };
        let shared = self.shared.clone();
        let thread = process::without_signals(|| {
            let output = Output::create(&shared)?;
            let serve = move || {
                let ends_program = contained(|| serve(&shared, &messages, output));
                shared.closed.store(true, SeqCst);
                match ends_program {
                    Some(true) => process::end(),
                    Some(false) => {}
                    None => (shared.about.options).warn("the layer failed, and stopped recording"),
                }
            };
            thread::Builder::new()
                .name("ash-profiler".into())
                .spawn(serve)
        });
        match thread {
            Ok(thread) => *state = State::Running(thread),
            Err(error) => {
                self.shared.closed.store(true, SeqCst);
                let options = &self.shared.about.options;
                let folder = &options.folder;
                options.warn(&format!("cannot write a recording in {folder:?}: {error}"));
            }
        }
    }

    /// Waits until the recording is whole. It doesn't wait for the GPU.
    pub fn finish(&self) {
        if self.process != std::process::id() {
            return;
        }
        self.shared.closed.store(true, SeqCst);
        let state = std::mem::replace(&mut *lock(&self.state), State::Finished);
        if let State::Running(thread) = state {
            thread.thread().unpark();
            _ = thread.join();
        }
    }
}

impl Shared {
    #[inline]
    fn push_name(&self, names: &mut Vec<u8>, name: &[u8]) -> (u32, u16) {
        let (start, limit) = (names.len(), self.settings.max_name_bytes);
        if name.len() <= limit && name.is_ascii() {
            names.extend_from_slice(name);
        } else {
            let name = String::from_utf8_lossy(name);
            if name.len() > limit {
                self.losses.count(LossCause::NameCut);
            }
            let end = (0..=limit.min(name.len())).rfind(|&end| name.is_char_boundary(end));
            names.extend_from_slice(&name.as_bytes()[..end.unwrap_or(0)]);
        }
        (start as u32, (names.len() - start) as u16)
    }
}

/// Takes the messages in order, each when it is ready. Gives whether the program should now end.
fn serve(shared: &Arc<Shared>, messages: &Receiver<Message>, output: Output) -> bool {
    let mut frames = Frames::new(shared, output);
    let mut next = None;
    loop {
        let closing = shared.closed.load(SeqCst);
        while !frames.has_enough()
            && let Some(message) = next.take().or_else(|| messages.try_recv().ok())
        {
            let weight = message.weight();
            // A submit that stalls for long must not hold up all the other queues for ever.
            let pressed = shared.backlog.load(SeqCst) - weight > MAX_BACKLOG / 2;
            if !(closing || pressed || message.is_ready(&shared.clock)) {
                next = Some(message);
                break;
            }
            frames.take_in(message);
            shared.backlog.fetch_sub(weight, SeqCst);
        }
        if closing || frames.has_enough() {
            return frames.finish() && !closing;
        }
        frames.write_status();
        thread::park_timeout(POLL_INTERVAL);
    }
}
