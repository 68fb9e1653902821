//! Finds a device from a handle, so that no handle is a pointer that could dangle.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicU64, compiler_fence};
use std::sync::{Arc, Mutex, PoisonError, RwLock};

use ash::vk::Handle;

use super::Config;
use super::state::{Call, Rule, State};

/// The low bits of a dispatchable handle number a command buffer. The rest name its device.
pub const BUFFER_MASK: u64 = 0xffff;

static DEVICES: RwLock<BTreeMap<u64, Arc<Mutex<State>>>> = RwLock::new(BTreeMap::new());

thread_local! {
    static CALLBACK: RefCell<Option<Callback>> = const { RefCell::new(None) };
}

type Callback = Rc<dyn Fn(Call)>;

/// Runs `callback` in each Vulkan call that this thread makes during `work`, as a layer could.
#[allow(dead_code, reason = "only the scenarios use it")]
pub fn with_debug_callback(callback: impl Fn() + 'static, work: impl FnOnce()) {
    on_each_call(move |_| callback(), work);
}

/// As [`with_debug_callback`], and tells which call it is.
pub fn on_each_call(callback: impl Fn(Call) + 'static, work: impl FnOnce()) {
    CALLBACK.set(Some(Rc::new(callback)));
    work();
    CALLBACK.take();
}

thread_local! {
    static INSIDE: Cell<bool> = const { Cell::new(false) };
}

pub fn add(config: Config) -> (u64, Arc<Mutex<State>>) {
    static NEXT: AtomicU64 = AtomicU64::new(BUFFER_MASK + 1);
    let id = NEXT.fetch_add(BUFFER_MASK + 1, Relaxed);
    let state = Arc::new(Mutex::new(State::new(id, config)));
    DEVICES.write().unwrap().insert(id, state.clone());
    (id, state)
}

pub fn remove(id: u64) {
    DEVICES.write().unwrap().remove(&id);
}

pub fn is_inside() -> bool {
    INSIDE.get()
}

fn inside<R>(action: impl FnOnce() -> R) -> R {
    INSIDE.set(true);
    // A signal handler reads the flag, so it must be set for just as long as it seems to be.
    compiler_fence(SeqCst);
    let result = action();
    compiler_fence(SeqCst);
    INSIDE.set(false);
    result
}

pub fn enter<R>(state: &Mutex<State>, action: impl FnOnce(&mut State) -> R) -> R {
    inside(|| action(&mut state.lock().unwrap_or_else(PoisonError::into_inner)))
}

/// Runs one Vulkan call on the device that `handle` belongs to. Once that device's test is over,
/// the call does nothing.
pub fn call<R: Default>(
    handle: impl Handle,
    call: Call,
    action: impl FnOnce(&mut State) -> R,
) -> R {
    if let Ok(Some(callback)) = CALLBACK.try_with(|callback| callback.borrow().clone()) {
        callback(call);
    }
    let id = handle.as_raw() & !BUFFER_MASK;
    let Some(state) = inside(|| DEVICES.read().unwrap().get(&id).cloned()) else {
        return R::default();
    };
    enter(&state, |state| {
        state.calls[call as usize] += 1;
        state.require(!state.destroyed, Rule::CallAfterDestroy, call);
        action(state)
    })
}
