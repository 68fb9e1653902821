//! A thread for each device that does work. It appends what the program did to a recording.

mod demand;
mod file;
mod message;
mod scribe;
mod scripts;
mod shared;

use std::ops::Deref;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::SeqCst};
use std::sync::mpsc::{Receiver, Sender, channel, sync_channel};
use std::sync::{Arc, Mutex, Once};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use ash_profiler_core::activity::Requests;
use ash_profiler_core::activity::entries::What;
use ash_profiler_core::model::{LossCause, Losses};

pub use self::message::{Compile, Message, Submit};
use self::scribe::Scribe;
pub use self::shared::About;
use self::shared::{MAX_BACKLOG, Shared};
use crate::process::{self, contained, lock};
use crate::threads;

/// The longest that the program waits for a slow disk.
const FLUSH_PATIENCE: Duration = Duration::from_millis(250);

/// The program's side of the worker.
pub struct Worker {
    shared: Arc<Shared>,
    sender: Sender<Message>,
    has_left_out: AtomicBool,
    compiles: AtomicU64,
    /// A forked child has a copy of all this, but not the thread.
    process: u32,
    start: Once,
    state: Mutex<State>,
}

enum State {
    /// Many devices are made only to be looked at, and get neither a thread nor a file.
    NotStarted(Receiver<Message>, Requests),
    Running(JoinHandle<()>),
    Finished,
}

impl Deref for Worker {
    type Target = Shared;

    fn deref(&self) -> &Shared {
        &self.shared
    }
}

impl Worker {
    pub fn new(about: About) -> Self {
        let (sender, receiver) = channel();
        let requests = Requests::new(about.options.folder(), about.options.watched);
        Self {
            shared: Arc::new(Shared::new(about)),
            sender,
            has_left_out: false.into(),
            compiles: 0.into(),
            process: std::process::id(),
            start: Once::new(),
            state: Mutex::new(State::NotStarted(receiver, requests)),
        }
    }

    pub fn losses(&self) -> &Losses {
        &self.losses
    }

    pub fn next_compile_id(&self) -> u64 {
        self.compiles.fetch_add(1, SeqCst)
    }

    pub fn has_room(&self) -> bool {
        !self.is_closed.load(SeqCst) && self.backlog.load(SeqCst) < MAX_BACKLOG
    }

    /// Records something that happens now.
    pub fn note(&self, what: What) {
        self.send(Message::Plain(self.now(), what));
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
        let has_left_out = self.has_left_out.load(SeqCst) && self.has_left_out.swap(false, SeqCst);
        let gap = has_left_out.then(|| Message::Plain(self.now(), What::LeftOut(())));
        for message in gap.into_iter().chain([message]) {
            self.backlog.fetch_add(message.weight(), SeqCst);
            // It fails only when the worker has finished.
            _ = self.sender.send(message);
        }
    }

    pub fn submitted(&self, submit: Submit, began: u64) {
        if matches!(submit.results, Err(LossCause::LayerBacklog)) && !self.has_room() {
            self.leave_out();
        } else {
            let (time, thread) = (began..self.now(), threads::system::current());
            self.send_regardless(Message::Submit {
                submit,
                time,
                thread,
            });
        }
        self.start();
    }

    /// Makes the thread and the file, if this is the first call.
    pub fn start(&self) {
        self.start.call_once(|| {
            self.spawn();
            // So the file exists, however soon the program dies.
            self.flush();
        });
    }

    /// Waits until all that has been sent, and all results so far, are in the file.
    pub fn flush(&self) {
        let (answer, answered) = sync_channel(1);
        match &*lock(&self.state) {
            State::Running(thread) if self.process == std::process::id() => {
                self.is_urgent.store(true, SeqCst);
                self.send_regardless(Message::Flush(answer));
                thread.thread().unpark();
            }
            _ => return,
        }
        _ = answered.recv_timeout(FLUSH_PATIENCE);
        self.is_urgent.store(false, SeqCst);
    }

    /// Waits until the recording is whole, and the worker reads no more results. It doesn't wait for the GPU.
    pub fn finish(&self) {
        if self.process != std::process::id() {
            return;
        }
        // It stays locked, so that a second thread that is here at exit waits too.
        let mut state = lock(&self.state);
        self.must_finish.store(true, SeqCst);
        self.is_closed.store(true, SeqCst);
        if let State::Running(thread) = std::mem::replace(&mut *state, State::Finished) {
            thread.thread().unpark();
            _ = thread.join();
        }
    }

    fn leave_out(&self) {
        if !self.is_closed.load(SeqCst) {
            self.has_left_out.store(true, SeqCst);
            self.losses.count(LossCause::LayerBacklog);
        }
    }

    fn spawn(&self) {
        let mut state = lock(&self.state);
        let State::NotStarted(messages, requests) = std::mem::replace(&mut *state, State::Finished)
        else {
            return;
        };
        let (shared, builder) = (
            self.shared.clone(),
            thread::Builder::new().name("ash-profiler".into()),
        );
        match process::without_signals(|| builder.spawn(move || serve(&shared, messages, requests)))
        {
            Ok(thread) => *state = State::Running(thread),
            Err(error) => {
                self.is_closed.store(true, SeqCst);
                self.about.options.warn(&format!(
                    "cannot start a thread, so nothing is recorded: {error}"
                ));
            }
        }
    }
}

fn serve(shared: &Shared, messages: Receiver<Message>, requests: Requests) {
    process::leave_descriptors();
    threads::leave_out([threads::system::current()]);
    let outcome = contained(|| Scribe::new(shared)?.serve(&messages, requests));
    shared.is_closed.store(true, SeqCst);
    let options = &shared.about.options;
    match outcome {
        Some(Ok(true)) => process::end(),
        Some(Ok(false)) => {}
        Some(Err(error)) => options.warn(&format!(
            "cannot write a recording in {:?}: {error}",
            options.folder()
        )),
        None => options.warn("the layer failed, and stopped recording"),
    }
}
