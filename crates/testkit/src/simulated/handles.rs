//! Dispatchable handles, and the way from one to its device's state.
//!
//! Layers read the first word behind such a handle, so it must be an address. What it points to is
//! small and never freed, so that no handle dangles.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst, compiler_fence};
use std::sync::{Mutex, PoisonError};

use ash::vk::Handle;

use super::rules::{Call, Rule};
use super::state::State;

thread_local! {
    static CALLBACK: RefCell<Option<Callback>> = const { RefCell::new(None) };
    static INSIDE: Cell<bool> = const { Cell::new(false) };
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

/// A device's state, until its test is over.
#[derive(Default)]
pub struct Slot(Mutex<Option<Box<State>>>);

impl Slot {
    pub fn lock<R>(&self, action: impl FnOnce(&mut Option<Box<State>>) -> R) -> R {
        INSIDE.set(true);
        // A signal handler reads the flag, so it must be set for just as long as it seems to be.
        compiler_fence(SeqCst);
        let result = action(&mut self.0.lock().unwrap_or_else(PoisonError::into_inner));
        compiler_fence(SeqCst);
        INSIDE.set(false);
        result
    }

    /// Real time that `action` lets pass is slept through afterwards, so it holds up no other thread.
    pub fn enter<R>(&self, action: impl FnOnce(&mut State) -> R) -> Option<R> {
        let (result, owed) = self.lock(|state| {
            let state = state.as_mut()?;
            Some((action(state), std::mem::take(&mut state.cpu.owed)))
        })?;
        if !owed.is_zero() {
            std::thread::sleep(owed);
        }
        Some(result)
    }
}

/// An instance, a physical device, a device, a queue or a command buffer.
#[repr(C)]
pub struct Dispatchable {
    /// Stands for the loader's table, which a layer may copy into buffers of its own.
    table: AtomicUsize,
    pub slot: &'static Slot,
}

impl Dispatchable {
    /// An instance and its physical device have one table, and a device and its children another.
    pub fn leak<H: Handle>(slot: &'static Slot) -> H {
        let of_instance = [
            ash::vk::ObjectType::INSTANCE,
            ash::vk::ObjectType::PHYSICAL_DEVICE,
        ];
        let table =
            std::ptr::from_ref(slot).addr() + 8 * usize::from(of_instance.contains(&H::TYPE));
        let table = table.into();
        Box::leak(Box::new(Self { table, slot })).handle()
    }

    pub fn handle<H: Handle>(&self) -> H {
        H::from_raw(std::ptr::from_ref(self).expose_provenance() as u64)
    }

    /// Runs one Vulkan call. Once the device's test is over, the call does nothing.
    pub fn call<R: Default>(&self, call: Call, action: impl FnOnce(&mut State) -> R) -> R {
        if let Ok(Some(callback)) = CALLBACK.try_with(|callback| callback.borrow().clone()) {
            callback(call);
        }
        let result = self.slot.enter(|state| {
            state.calls[call as usize] += 1;
            state.require(!state.destroyed, Rule::CallAfterDestroy, call);
            action(state)
        });
        result.unwrap_or_default()
    }
}
