//! Asking the driver whether a pipeline came from the cache, without disturbing the user's chain.

use std::ffi::c_void;

use ash::vk;

/// A pipeline's create info.
pub(crate) trait CreateInfo: Copy {
    fn next(&mut self) -> &mut *const c_void;
    fn stages(&self) -> u32;
}

impl CreateInfo for vk::GraphicsPipelineCreateInfo<'_> {
    fn next(&mut self) -> &mut *const c_void {
        &mut self.p_next
    }

    fn stages(&self) -> u32 {
        self.stage_count
    }
}

impl CreateInfo for vk::ComputePipelineCreateInfo<'_> {
    fn next(&mut self) -> &mut *const c_void {
        &mut self.p_next
    }

    fn stages(&self) -> u32 {
        1
    }
}

/// Creation feedback for one pipeline: the user's own if their chain asks for it, or else ours.
pub(crate) struct Feedback {
    result: *const vk::PipelineCreationFeedback,
    /// Vectors, because moving one leaves the pointers into it valid.
    _storage: (
        Vec<vk::PipelineCreationFeedback>,
        Vec<vk::PipelineCreationFeedbackCreateInfo<'static>>,
    ),
}

impl Feedback {
    /// Makes sure that `info` asks for feedback. It must not outlive the returned value.
    ///
    /// # Safety
    /// The `pNext` chain of `info` is valid.
    pub(crate) unsafe fn request(info: &mut impl CreateInfo) -> Self {
        let mut link: *const vk::BaseInStructure<'_> = info.next().cast();
        // SAFETY: every link of a valid chain starts with a type and a pointer to the next.
        while let Some(header) = unsafe { link.as_ref() } {
            if header.s_type == vk::StructureType::PIPELINE_CREATION_FEEDBACK_CREATE_INFO {
                // SAFETY: its `sType` says what it is.
                let theirs = unsafe { &*link.cast::<vk::PipelineCreationFeedbackCreateInfo<'_>>() };
                return Self {
                    result: theirs.p_pipeline_creation_feedback,
                    _storage: Default::default(),
                };
            }
            link = header.p_next;
        }
        // Older drivers want an entry for every stage, after the one for the whole pipeline.
        let mut results = vec![vk::PipelineCreationFeedback::default(); 1 + info.stages() as usize];
        let whole = results.as_mut_ptr();
        let request = vec![vk::PipelineCreationFeedbackCreateInfo {
            p_next: *info.next(),
            p_pipeline_creation_feedback: whole,
            pipeline_stage_creation_feedback_count: info.stages(),
            p_pipeline_stage_creation_feedbacks: whole.wrapping_add(1),
            ..Default::default()
        }];
        *info.next() = request.as_ptr().cast();
        Self {
            result: whole,
            _storage: (results, request),
        }
    }

    /// # Safety
    /// The pipeline was created from the `info` given to [`Self::request`], whose chain still lives.
    pub(crate) unsafe fn cache_hit(&self) -> Option<bool> {
        // SAFETY: it points into our storage or the user's chain, and the driver is done with it.
        let flags = unsafe { self.result.as_ref() }?.flags;
        flags
            .contains(vk::PipelineCreationFeedbackFlags::VALID)
            .then(|| {
                flags.contains(vk::PipelineCreationFeedbackFlags::APPLICATION_PIPELINE_CACHE_HIT)
            })
    }
}
