//! Pipeline creation, and its feedback.

use std::ffi::c_void;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use ash::vk::{self, Handle};

use super::parts::{Object, Request};
use super::rules::Rule;
use super::state::State;

impl State {
    /// # Safety
    /// `next` is null or starts a valid chain of Vulkan structures.
    pub unsafe fn create_pipeline(
        &mut self,
        mut request: Request,
        stages: u32,
        next: *const c_void,
    ) -> (vk::Pipeline, vk::Result) {
        let creation = self.script.creations.pop_front().unwrap_or_default();
        let extra = Duration::from_millis(self.switches.compile_millis.load(Relaxed));
        self.cpu.sleep(creation.time + extra);
        let mut next = next.cast::<vk::BaseInStructure<'_>>();
        // SAFETY: each link is null or a structure that starts with a type and the next link.
        while let Some(link) = unsafe { next.as_ref() } {
            let is_new = !request.chain.contains(&link.s_type);
            if !self.require(is_new, Rule::BadArgument, ("chained twice", link.s_type)) {
                break;
            }
            request.chain.push(link.s_type);
            if link.s_type == vk::StructureType::PIPELINE_CREATION_FEEDBACK_CREATE_INFO {
                // SAFETY: its type says what it is, and it points at feedback to be filled in.
                let stage_feedbacks = unsafe {
                    let info = *next.cast::<vk::PipelineCreationFeedbackCreateInfo<'_>>();
                    info.p_pipeline_creation_feedback.write(creation.feedback);
                    let count = info.pipeline_stage_creation_feedback_count;
                    for stage in 0..count as usize {
                        let feedback = info.p_pipeline_stage_creation_feedbacks.add(stage);
                        feedback.write(Default::default());
                    }
                    count
                };
                self.require(self.config.creation_feedback, Rule::NotEnabled, "feedback");
                let fits = stage_feedbacks == 0 || stage_feedbacks == stages;
                self.require(fits, Rule::BadArgument, "stage feedback count");
            }
            next = link.p_next;
        }
        self.last_pipelines.push(request);
        match creation.result {
            vk::Result::SUCCESS => (
                Handle::from_raw(self.create(Object::Plain)),
                creation.result,
            ),
            failure => (vk::Pipeline::null(), failure),
        }
    }
}
