//! Finding the calling thread's capture for a profiler.

use std::cell::{Cell, RefCell};
use std::mem::ManuallyDrop;
use std::rc::Rc;
use std::sync::Arc;

use super::thread_capture::ThreadCapture;
use super::{Shared, Switch};

/// Guards share it through an `Rc`, which is why they cost no atomic count and are not `Send`.
pub(super) struct Local {
    pub shared: Arc<Shared>,
    pub capture: RefCell<ThreadCapture>,
}

impl Local {
    #[cold]
    fn new(shared: &Arc<Shared>) -> Rc<Self> {
        Rc::new(Self {
            shared: shared.clone(),
            capture: RefCell::new(ThreadCapture::new(shared)),
        })
    }
}

struct Locals(RefCell<Vec<Rc<Local>>>);

impl Drop for Locals {
    /// A guard that was forgotten would keep its batch from ever being handed over.
    fn drop(&mut self) {
        set_latest(None);
        for local in self.0.get_mut() {
            local.capture.borrow_mut().hand_over();
        }
    }
}

thread_local! {
    static LOCALS: Locals = const { Locals(RefCell::new(Vec::new())) };
    /// The one that was found last. `LOCALS` drops it, which spares each look at it a check.
    static LATEST: ManuallyDrop<Cell<Option<Rc<Local>>>> = const { ManuallyDrop::new(Cell::new(None)) };
}

fn set_latest(local: Option<Rc<Local>>) {
    LATEST.with(|latest| latest.set(local));
}

/// One that is not in use. A debug callback can begin a section in the middle of another's begin, and
/// then gets a second capture. Gives `None` only on a thread that is exiting.
#[inline(always)]
pub(super) fn local(shared: &Arc<Shared>) -> Option<Rc<Local>> {
    let local = find(shared).or_else(|| create(shared))?;
    set_latest(Some(local.clone()));
    Some(local)
}

/// What [`local`] gave last, if that was for this profiler. It may be in use.
#[inline(always)]
pub(super) fn latest(shared: &Arc<Shared>) -> Option<Rc<Local>> {
    LATEST.with(|latest| {
        let local = latest.take();
        let ours = local
            .as_ref()
            .filter(|it| Arc::ptr_eq(&it.shared, shared))
            .cloned();
        // What comes back is the `None` that was just left there.
        std::mem::forget(latest.replace(local));
        ours
    })
}

#[inline(always)]
fn find(shared: &Arc<Shared>) -> Option<Rc<Local>> {
    let is_ours = |local: &&Rc<Local>| {
        Arc::ptr_eq(&local.shared, shared) && local.capture.try_borrow_mut().is_ok()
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

/// Runs `work` on this thread's capture or, if the thread is exiting, on one made for the purpose.
#[inline]
pub(crate) fn with_capture<R>(
    shared: &Arc<Shared>,
    work: impl FnOnce(&mut ThreadCapture) -> R,
) -> R {
    let local = local(shared).unwrap_or_else(|| Local::new(shared));
    work(&mut local.capture.borrow_mut())
}

#[inline]
pub(crate) fn with_capture_if_any(shared: &Arc<Shared>, work: impl FnOnce(&mut ThreadCapture)) {
    if let Some(local) = find(shared) {
        work(&mut local.capture.borrow_mut());
    }
}

/// Lets go of this thread's captures for profilers that have no handle left.
pub(crate) fn forget_orphans() {
    let in_use = |local: &Rc<Local>| !local.shared.mode.get().has(Switch::Orphaned);
    // On a thread that is exiting, they are being dropped anyway.
    _ = LOCALS.try_with(|locals| locals.0.borrow_mut().retain(in_use));
    set_latest(None);
}
