//! Under `--count`: a twin for each kernel, which counts how often its blocks run, and the few calls
//! that run the twin in place of the kernel.

mod arena;
mod schedule;
mod site;
mod twin;

use std::ffi::{CStr, CString};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock};

use ash::prelude::VkResult;
use ash::vk::{self, Handle};
use ash_profiler_core::activity::entries::What;
use ash_profiler_core::framing::Sign;
use ash_profiler_core::spirv::Countable;
use foldhash::HashMap;

use self::arena::Arena;
use self::schedule::Schedule;
pub use self::site::{Site, SiteRun};
pub use self::twin::Recipe;
use self::twin::Twin;
use crate::capture::Capture;
use crate::device::Device;
use crate::objects::{Detail, Key, Object, Pipeline, key};
use crate::process::lock;

pub struct Counting {
    addresses: Addresses,
    /// It is made for the first twin.
    arena: OnceLock<VkResult<Arc<Arena>>>,
    /// By the program's pipeline or shader object.
    twins: Mutex<HashMap<Key, Outcome>>,
    /// By [`Pipeline::key`].
    schedules: Mutex<HashMap<u64, Arc<Schedule>>>,
    /// How often the program has waited for its work, or presented.
    turn: AtomicU64,
}

/// What a device was given for reaching a buffer by its address.
pub struct Addresses {
    /// That of the function that gives an address.
    pub name: &'static CStr,
    /// The functions that the program would not have had without them.
    pub hidden: Vec<CString>,
    pub subgroup_size: u32,
}

enum Outcome {
    Twin(Arc<Twin>),
    /// Why there is none, until a dispatch has made that worth telling.
    Obstacle(Option<(Arc<Object>, String)>),
}

impl Counting {
    pub fn new(addresses: Addresses) -> Self {
        Self {
            addresses,
            arena: OnceLock::new(),
            twins: Mutex::default(),
            schedules: Mutex::default(),
            turn: 0.into(),
        }
    }

    pub fn hides(&self, function: &[u8]) -> bool {
        (self.addresses.hidden.iter()).any(|it| it.to_bytes() == function)
    }

    pub fn note(&self, sign: Sign<'_>) {
        if matches!(
            sign,
            Sign::Wait { .. } | Sign::Present { .. } | Sign::Marker
        ) {
            self.turn.fetch_add(1, Relaxed);
        }
    }

    /// # Safety
    /// The program has just made `original` on `device`, from `info`.
    pub unsafe fn add_twin<R: Recipe>(&self, device: &Device, info: &R, original: R::Handle) {
        let Some(object) = device.objects.get(original) else {
            return;
        };
        let Detail::Pipeline(pipeline) = &object.detail else {
            return;
        };
        let start = device.worker.now();
        // SAFETY: that is so.
        let outcome = match unsafe { self.make_twin(device, pipeline, info, original) } {
            Ok(twin) => Outcome::Twin(Arc::new(twin)),
            Err(obstacle) => Outcome::Obstacle(Some((object.clone(), obstacle))),
        };
        lock(&self.twins).insert(key(original), outcome);
        device
            .worker
            .note(What::TwinMade(device.worker.now() - start));
    }

    /// # Safety
    /// As for [`Self::add_twin`].
    unsafe fn make_twin<R: Recipe>(
        &self,
        device: &Device,
        pipeline: &Pipeline,
        info: &R,
        original: R::Handle,
    ) -> Result<Twin, String> {
        const NO_CODE: &str = "the program gave its code as an identifier or a binary. Empty the \
            program's shader cache";
        let (stage, code) =
            (pipeline.stages.first().zip(pipeline.codes().next())).ok_or(NO_CODE)?;
        // SAFETY: the info is valid.
        let (given, required) = unsafe { info.constants_and_subgroup_size() };
        let subgroup_size = required.unwrap_or(self.addresses.subgroup_size);
        let words = code.words.as_deref().ok_or(NO_CODE)?;
        let countable = Countable::new(words, &stage.described, &given, subgroup_size);
        let countable = countable.map_err(|it| it.to_string())?;

        let arena = self
            .arena
            .get_or_init(|| Arena::new(device, self.addresses.name));
        let arena = arena
            .as_ref()
            .map_err(|it| format!("there is no memory for counters ({it:?})"))?;
        let mailbox = arena
            .lend(size_of::<u32>())
            .ok_or("too many kernels are counted at once")?;
        let words = countable.twin(arena.address, mailbox.first_word());
        // SAFETY: the info is valid, and the code has the same interface as its own.
        let own = unsafe { info.create(device, &words.map_err(|it| it.to_string())?) }?;

        let Countable {
            plan, mut kernel, ..
        } = countable;
        kernel.key = pipeline.key;
        let new = || Arc::new(Schedule::new(kernel, &stage.described));
        Ok(Twin {
            original: R::program(device, original),
            own: R::program(device, own),
            schedule: lock(&self.schedules)
                .entry(pipeline.key)
                .or_insert_with(new)
                .clone(),
            mailbox,
            plan,
        })
    }

    /// # Safety
    /// The program is destroying `original`, which is of `device`.
    pub unsafe fn remove_twin(&self, device: &Device, original: impl Handle) {
        let outcome = lock(&self.twins).remove(&key(original));
        if let Some(Outcome::Twin(twin)) = outcome {
            // SAFETY: only buffers that use the original use the twin, and none of those is pending.
            unsafe { twin.own.destroy(&device.raw) };
        }
    }

    /// Before a dispatch: gives a site if this one is to be counted. `is_plain` says that an indirect
    /// dispatch of the same groups would do the same.
    ///
    /// # Safety
    /// The program is recording that dispatch into `cmd`, whose capture this is.
    pub unsafe fn choose(
        &self,
        device: &Device,
        (cmd, capture): (vk::CommandBuffer, &mut Capture),
        groups: Option<[u32; 3]>,
        is_plain: bool,
    ) -> Option<Arc<Site>> {
        let twin = match lock(&self.twins).get_mut(&capture.names.bound_kernel()?)? {
            Outcome::Twin(twin) => twin.clone(),
            Outcome::Obstacle(untold) => {
                let (object, obstacle) = untold.take()?;
                let mut name = String::new();
                object.write_program_name(&mut name);
                let name = device.worker.shortened(&name);
                device
                    .worker
                    .note(What::Note(format!("{name} is not counted, as {obstacle}.")));
                return None;
            }
        };
        capture.can_have_a_site().then_some(())?;
        let turn = self.turn.load(Relaxed);
        let shape = (twin.schedule).take_call(groups, capture.push_constants.words(), turn)?;
        let site = Site::new(twin, shape, groups, is_plain && capture.may_run_again)?;
        // SAFETY: the buffer is recording, outside a render pass.
        capture.add_own_work(|| unsafe { site.prepare(&device.raw, cmd) });
        Some(Arc::new(site))
    }

    /// # Safety
    /// The program is destroying the device, and the worker has stopped.
    pub unsafe fn destroy(&self, device: &ash::Device) {
        for (_, outcome) in lock(&self.twins).drain() {
            if let Outcome::Twin(twin) = outcome {
                // SAFETY: it is ours, and the device is idle.
                unsafe { twin.own.destroy(device) };
            }
        }
        if let Some(Ok(arena)) = self.arena.get() {
            // SAFETY: likewise.
            unsafe { arena.destroy(device) };
        }
    }
}
