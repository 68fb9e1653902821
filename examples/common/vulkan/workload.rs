//! GPU work of a chosen length, for when it doesn't matter what the work is.

use std::sync::Arc;

use ash::vk;
use ash_profiler::Profiler;

use super::{Binding, Bindings, Buffer, Gpu, Pipeline, Result};

const GROUPS: u32 = 64;
const ROUNDS_PER_UNIT: u32 = 1000;

pub struct Workload {
    pub bindings: Bindings,
    pipeline: Pipeline,
    _values: Buffer,
}

impl Workload {
    /// Of the compute shader, in each dispatch.
    pub const INVOCATIONS: u64 = 64 * GROUPS as u64;

    pub fn new(gpu: &Arc<Gpu>, profiler: &Profiler) -> Result<Self> {
        let values = Buffer::with_data(gpu, &[1_u32; Self::INVOCATIONS as usize])?;
        let bindings = Bindings::new(gpu, &[Binding::StorageBuffer(&values)])?;
        let shader = crate::shader!("workload.comp");
        let pipeline = Pipeline::compute(profiler, "workload", shader, &bindings, &[])?;
        let workload = Self {
            bindings,
            pipeline,
            _values: values,
        };
        // Some drivers finish compiling at the first dispatch.
        // SAFETY: `cmd` is recording.
        gpu.run_once(|cmd| unsafe { workload.record(cmd, 1) })?;
        Ok(workload)
    }

    /// Records a barrier, and a dispatch whose time is proportional to `units`.
    ///
    /// # Safety
    /// `cmd` is recording, outside a render pass.
    pub unsafe fn record(&self, cmd: vk::CommandBuffer, units: u32) {
        let rounds = units * ROUNDS_PER_UNIT;
        // SAFETY: the buffer is recording outside a render pass, and the bindings were made for this shader.
        unsafe {
            self.pipeline
                .dispatch(cmd, &self.bindings, &rounds, [GROUPS, 1, 1])
        };
    }
}
