//! What each thread keeps for each profiler that it records with.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::sync::Arc;

use ash::vk;

use super::log::ThreadLog;
use super::{Recording, Switch};
use crate::frame::{Calls, ThreadInfo};
use crate::lock::QuickLock;
use crate::model::LossCause;

/// Guards share it through an `Rc`, which is why they cost no atomic count and are not `Send`.
pub(super) struct Recorder {
    pub recording: Arc<Recording>,
    pub log: Arc<QuickLock<ThreadLog>>,
    /// Set while a section begins, which calls Vulkan with the log locked. A debug callback that
    /// begins a section of its own then must not wait for that lock.
    pub beginning: Cell<bool>,
    /// Room for the name of a section that has only a label.
    pub label_text: Cell<Vec<u8>>,
}

thread_local! {
    static RECORDERS: RefCell<Vec<Rc<Recorder>>> = const { RefCell::new(Vec::new()) };
}

impl Recorder {
    /// Gives `None` only on a thread that is exiting.
    #[inline]
    pub(super) fn of_this_thread(recording: &Arc<Recording>) -> Option<Rc<Self>> {
        Self::find(recording).or_else(|| Self::create(recording))
    }

    #[inline]
    fn find(recording: &Arc<Recording>) -> Option<Rc<Self>> {
        let search = |recorders: &RefCell<Vec<Rc<Self>>>| {
            let recorders = recorders.borrow();
            recorders
                .iter()
                .find(|recorder| Arc::ptr_eq(&recorder.recording, recording))
                .cloned()
        };
        RECORDERS.try_with(search).ok()?
    }

    #[cold]
    fn create(recording: &Arc<Recording>) -> Option<Rc<Self>> {
        forget_orphans();
        let add = |recorders: &RefCell<Vec<Rc<Self>>>| {
            let recorder = Rc::new(Self {
                recording: recording.clone(),
                log: recording.register_thread(ThreadInfo::current()),
                beginning: Cell::new(false),
                label_text: Cell::default(),
            });
            recorders.borrow_mut().push(recorder.clone());
            recorder
        };
        RECORDERS.try_with(add).ok()
    }
}

fn forget_orphans() {
    // On a thread that is exiting, they are being dropped anyway.
    let _ = RECORDERS.try_with(|recorders| {
        let in_use = |recorder: &Rc<Recorder>| !recorder.recording.mode.get().has(Switch::Orphaned);
        recorders.borrow_mut().retain(in_use);
    });
}

impl Recording {
    /// Tells this thread's open sections that a frame begins in `cmd`.
    pub(crate) fn begin_frame_on_this_thread(self: &Arc<Self>, cmd: vk::CommandBuffer) {
        if let Some(recorder) = Recorder::find(self) {
            recorder.log.lock().stack.begin_frame(cmd);
        }
    }

    /// Notes that the section limit kept `calls` out of the open frame.
    pub(crate) fn drop_from_frame(self: &Arc<Self>, calls: &Calls) {
        let recorder = Recorder::of_this_thread(self);
        for call in &calls.list {
            self.losses.count(LossCause::SectionLimit);
            if let Some(recorder) = &recorder {
                recorder
                    .log
                    .lock()
                    .log
                    .calls
                    .note_dropped(calls.name(call), call.depth);
            }
        }
    }

    /// Lets go of what it can once the last handle is gone. Open guards still close their labels.
    pub(crate) fn orphan(&self) {
        self.mode.set(Switch::Orphaned, true);
        self.drop_logs();
        forget_orphans();
    }
}
