//! Finding the calling thread's recorder for a profiler.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::sync::Arc;

use super::recorder::Recorder;
use super::{Shared, Switch};

/// Guards share it through an `Rc`, which is why they cost no atomic count and are not `Send`.
pub(super) struct Local {
    pub shared: Arc<Shared>,
    pub recorder: RefCell<Recorder>,
}

impl Local {
    #[cold]
    fn new(shared: &Arc<Shared>) -> Rc<Self> {
        Rc::new(Self {
            shared: shared.clone(),
            recorder: RefCell::new(Recorder::new(shared)),
        })
    }
}

struct Locals(RefCell<Vec<Rc<Local>>>);

impl Drop for Locals {
    /// A guard that was forgotten would keep its batch from ever being handed over.
    fn drop(&mut self) {
        for local in self.0.get_mut() {
            local.recorder.borrow_mut().hand_over();
        }
    }
}

thread_local! {
    static LOCALS: Locals = const { Locals(RefCell::new(Vec::new())) };
    /// The one that was found last.
    static LATEST: Cell<Option<Rc<Local>>> = const { Cell::new(None) };
}

/// One that is not in use. A debug callback can begin a section in the middle of another's begin, and
/// then gets a second recorder. Gives `None` only on a thread that is exiting.
#[inline(always)]
pub(super) fn local(shared: &Arc<Shared>) -> Option<Rc<Local>> {
    let local = find(shared).or_else(|| create(shared))?;
    _ = LATEST.try_with(|latest| latest.set(Some(local.clone())));
    Some(local)
}

/// What [`local`] gave last, if that was for this profiler. It may be in use.
#[inline(always)]
pub(super) fn latest(shared: &Arc<Shared>) -> Option<Rc<Local>> {
    let copy = |latest: &Cell<Option<Rc<Local>>>| {
        let local = latest.take()?;
        latest.set(Some(local.clone()));
        Some(local)
    };
    LATEST
        .try_with(copy)
        .ok()?
        .filter(|local| Arc::ptr_eq(&local.shared, shared))
}

#[inline(always)]
fn find(shared: &Arc<Shared>) -> Option<Rc<Local>> {
    let is_ours = |local: &&Rc<Local>| {
        Arc::ptr_eq(&local.shared, shared) && local.recorder.try_borrow_mut().is_ok()
    };
    let search = |locals: &Locals| locals.0.borrow().iter().find(is_ours).cloned();
    LOCALS.try_with(search).ok()?
}

#[cold]
fn create(shared: &Arc<Shared>) -> Option<Rc<Local>> {
    forget_orphans();
    let add = |locals: &Locals| {
        let local = Local::new(shared);
        locals.0.borrow_mut().push(local.clone());
        local
    };
    LOCALS.try_with(add).ok()
}

/// Runs `work` on this thread's recorder or, if the thread is exiting, on one made for the purpose.
#[inline]
pub(crate) fn with_recorder<R>(shared: &Arc<Shared>, work: impl FnOnce(&mut Recorder) -> R) -> R {
    let local = local(shared).unwrap_or_else(|| Local::new(shared));
    work(&mut local.recorder.borrow_mut())
}

#[inline]
pub(crate) fn with_recorder_if_any(shared: &Arc<Shared>, work: impl FnOnce(&mut Recorder)) {
    if let Some(local) = find(shared) {
        work(&mut local.recorder.borrow_mut());
    }
}

/// Lets go of this thread's recorders for profilers that have no handle left.
pub(crate) fn forget_orphans() {
    let in_use = |local: &Rc<Local>| !local.shared.mode.get().has(Switch::Orphaned);
    // On a thread that is exiting, they are being dropped anyway.
    _ = LOCALS.try_with(|locals| locals.0.borrow_mut().retain(in_use));
    _ = LATEST.try_with(Cell::take);
}
