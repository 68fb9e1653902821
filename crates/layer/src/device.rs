//! All that the layer keeps for one device, and the way from a handle to it.

use std::ffi::c_void;
use std::ops::Deref;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock, PoisonError, RwLock};

use ash::vk::{self, Handle};
use ash_profiler_core::activity::entries::What;
use ash_profiler_core::framing::Sign;
use ash_profiler_core::model::LossCause;
use foldhash::HashMap;

use crate::capture::Buffers;
use crate::context::Context;
use crate::counting::Counting;
use crate::memory::Budgets;
use crate::process::{contained, lock};
use crate::sampling::Sampling;
use crate::submit::{Probe, Queue};
use crate::turns::Turns;
use crate::waits::{Ends, Waits};
use crate::worker::{Submit, Worker};

pub static DEVICES: Registry<Device> = Registry::new();

/// How many commands that no table has are followed on a device.
pub const UNKNOWN_COMMANDS: usize = 64;

const PERIOD_INTERVAL: u64 = 100_000_000;

pub struct Device {
    pub context: Arc<Context>,
    pub instance: vk::Instance,
    /// The functions below our hooks, by slot.
    pub next: Box<[vk::PFN_vkVoidFunction]>,
    pub next_proc_addr: vk::PFN_vkGetDeviceProcAddr,
    /// Those that the program has looked up, by the number of their relay.
    pub unknown_commands: [OnceLock<UnknownCommand>; UNKNOWN_COMMANDS],
    pub buffers: Buffers,
    pub queues: Mutex<HashMap<vk::Queue, Arc<Queue>>>,
    pub turns: Option<Turns>,
    pub sampler: Option<Sampling>,
    pub probe: Probe,
    pub waits: Waits,
    pub worker: Worker,
    pub budgets: Option<Budgets>,
    pub counting: Option<Counting>,
    /// It has them if `--shaders` has switched their extension on.
    pub executables: Option<ash::khr::pipeline_executable_properties::DeviceFn>,
    /// Asks for `timestampPeriod`, on a driver that keeps changing it, and when that is next due.
    pub period: Option<(Box<dyn Fn() -> f32 + Send + Sync>, AtomicU64)>,
}

pub struct UnknownCommand {
    pub name: Box<str>,
    /// By its name it does work, and neither begins nor ends a render pass.
    pub is_action: bool,
    pub below: unsafe extern "system" fn(),
}

impl Deref for Device {
    type Target = Context;

    fn deref(&self) -> &Context {
        &self.context
    }
}

impl Device {
    /// The function below the hook in this slot.
    ///
    /// # Safety
    /// `F` is that function's type.
    #[inline]
    pub unsafe fn next<F>(&self, slot: usize) -> Option<F> {
        let function = (*self.next.get(slot)?)?;
        // SAFETY: all function pointers are alike in size, and this is its true type.
        Some(unsafe { std::mem::transmute_copy(&function) })
    }

    /// Runs bookkeeping. If it panics, the program goes on and the report says so.
    #[inline]
    pub fn keep<T>(&self, work: impl FnOnce() -> T) -> Option<T> {
        let result = contained(work);
        if result.is_none() {
            self.worker.losses().count(LossCause::LayerFault);
        }
        result
    }

    /// Whether the layer must know where frames end while the program runs.
    pub fn follows_frames(&self) -> bool {
        self.turns.is_some() || self.sampler.is_some()
    }

    /// Takes in something that may end a frame.
    pub fn note_sign(&self, sign: Sign<'_>) {
        self.turns.iter().for_each(|turns| turns.note(sign));
        self.counting.iter().for_each(|it| it.note(sign));
        if let Some(sampler) = &self.sampler {
            sampler.note(sign, self.worker.signs_in_a_frame.load(Relaxed));
        }
    }

    /// Why no times are wanted of the work that is recorded or submitted now.
    #[inline]
    pub fn why_off(&self) -> Option<LossCause> {
        let is_skipping = || self.sampler.as_ref().is_some_and(|it| !it.is_timing());
        match self.worker.is_paused() {
            true => Some(LossCause::RecordedInPause),
            false => is_skipping().then_some(LossCause::BetweenSamples),
        }
    }

    /// The program says that a frame ends with what it has submitted.
    pub fn mark_frame(&self) {
        self.note_sign(Sign::Marker);
        self.worker.note(What::Marker(()));
    }

    /// Returns when the program may submit.
    pub fn before_submit(&self) {
        self.waits.stop_polling(&self.worker);
        if let Some(turns) = &self.turns {
            let queues = Vec::from_iter(lock(&self.queues).values().cloned());
            turns.before_submit(&self.worker, || {
                queues.iter().map(|it| lock(&it.additions).pending()).sum()
            });
        }
    }

    /// # Safety
    /// The program is making a call on the device.
    pub unsafe fn ask_for_budgets(&self, now: u64) {
        // SAFETY: so its instance is live.
        let ask = |budgets: &Budgets| unsafe { budgets.ask_if_due(now) };
        if let Some(told) = self.budgets.as_ref().and_then(ask) {
            lock(&self.worker.heaps).note_budgets(&told, self.worker.now());
        }
    }

    pub fn after_submit(&self, submit: Submit, began: u64, ends: impl FnOnce() -> Ends) {
        if let Some((ask, due)) = self
            .period
            .as_ref()
            .filter(|(_, due)| due.load(Relaxed) <= began)
        {
            due.store(began + PERIOD_INTERVAL, Relaxed);
            self.worker.note(What::Period(ask()));
        }
        if submit.scripts.iter().any(|script| script.all_events > 0) {
            self.waits
                .submitted(submit.results.clone().ok().flatten(), ends);
        } else {
            self.waits.submitted_nothing(ends);
        }
        if let Some(sampler) = &self.sampler {
            sampler.note_submit(&submit.scripts, self.worker.signs_in_a_frame.load(Relaxed));
        }
        let ends_frame = submit.scripts.iter().any(|script| script.ends_frame);
        self.worker.submitted(submit, began);
        // SAFETY: the submit is the program's call.
        unsafe { self.ask_for_budgets(began) };
        if ends_frame {
            self.mark_frame();
        }
    }

    pub fn queue(&self, handle: vk::Queue) -> Option<Arc<Queue>> {
        lock(&self.queues).get(&handle).cloned()
    }

    /// Finishes the recording, and destroys our objects.
    ///
    /// # Safety
    /// The program is destroying the device, so all its submits have completed.
    pub unsafe fn destroy(&self) {
        // The worker reads the queues' memory.
        self.worker.finish();
        // SAFETY: everything of ours was submitted before or with something of the program's.
        unsafe {
            self.buffers.clear();
            for (_, queue) in lock(&self.queues).drain() {
                queue.destroy(&self.raw);
            }
            self.pools.destroy(&self.raw);
            self.counting.iter().for_each(|it| it.destroy(&self.raw));
            self.stand_in.iter().for_each(|it| it.destroy(&self.raw));
        }
    }
}

/// Instances or devices, by the loader's dispatch table, which their children share.
pub struct Registry<T>(RwLock<Vec<(usize, Arc<T>)>>);

impl<T> Registry<T> {
    pub const fn new() -> Self {
        Self(RwLock::new(Vec::new()))
    }

    /// # Safety
    /// `handle` is a live dispatchable handle.
    pub unsafe fn insert(&self, handle: impl Handle, item: T) {
        // SAFETY: a live dispatchable object starts with its key.
        let key = unsafe { dispatch_key(handle) };
        let mut items = self.0.write().unwrap_or_else(PoisonError::into_inner);
        items.retain(|&(other, _)| other != key);
        items.push((key, Arc::new(item)));
    }

    /// # Safety
    /// `handle` is null or a live dispatchable handle.
    pub unsafe fn get(&self, handle: impl Handle) -> Option<Arc<T>> {
        // SAFETY: null is not read, and a live dispatchable object starts with its key.
        let key = unsafe { dispatch_key(handle) };
        let items = self.0.read().unwrap_or_else(PoisonError::into_inner);
        let (_, item) = items.iter().find(|&&(other, _)| other == key)?;
        Some(item.clone())
    }

    /// # Safety
    /// `handle` is null or a live dispatchable handle.
    pub unsafe fn remove(&self, handle: impl Handle) -> Option<Arc<T>> {
        // SAFETY: null is not read, and a live dispatchable object starts with its key.
        let key = unsafe { dispatch_key(handle) };
        let mut items = self.0.write().unwrap_or_else(PoisonError::into_inner);
        let index = items.iter().position(|&(other, _)| other == key)?;
        Some(items.swap_remove(index).1)
    }

    pub fn all(&self) -> Vec<Arc<T>> {
        let items = self.0.read().unwrap_or_else(PoisonError::into_inner);
        items.iter().map(|(_, item)| item.clone()).collect()
    }
}

/// # Safety
/// `handle` is null or a live dispatchable handle.
unsafe fn dispatch_key(handle: impl Handle) -> usize {
    let object = handle.as_raw() as *const *const c_void;
    // SAFETY: the loader keeps a pointer to its table at the start of each such object.
    unsafe { object.as_ref() }.map_or(0, |table| table.addr())
}
