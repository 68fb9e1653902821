//! What a thread is told of its own Vulkan calls.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use super::rules::Call;

thread_local! {
    pub(super) static CALLBACK: RefCell<Option<Callback>> = const { RefCell::new(None) };
    pub(super) static INSIDE: Cell<bool> = const { Cell::new(false) };
}

type Callback = Rc<dyn Fn(Call)>;

/// Runs `callback` in each Vulkan call that this thread makes during `work`, as a layer could.
pub fn with_debug_callback(callback: impl Fn() + 'static, work: impl FnOnce()) {
    on_each_call(move |_| callback(), work);
}

/// As [`with_debug_callback`], and tells which call it is.
pub fn on_each_call(callback: impl Fn(Call) + 'static, work: impl FnOnce()) {
    CALLBACK.set(Some(Rc::new(callback)));
    work();
    CALLBACK.take();
}

pub fn is_inside() -> bool {
    INSIDE.get()
}
