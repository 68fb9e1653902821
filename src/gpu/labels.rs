//! Debug-utils labels and object names.

use ash::vk;

use crate::model::{NameScan, PALETTE};

pub(crate) struct Labels {
    pub(super) begin: vk::PFN_vkCmdBeginDebugUtilsLabelEXT,
    pub(super) end: vk::PFN_vkCmdEndDebugUtilsLabelEXT,
    pub(super) name_object: vk::PFN_vkSetDebugUtilsObjectNameEXT,
}

const PALETTE_AS_FLOATS: [[f32; 4]; PALETTE.len()] = {
    let mut colors = [[0.0; 4]; PALETTE.len()];
    let mut index = 0;
    while index < PALETTE.len() {
        colors[index] = as_floats(PALETTE[index]);
        index += 1;
    }
    colors
};

const fn as_floats([red, green, blue]: [u8; 3]) -> [f32; 4] {
    [
        red as f32 / 255.0,
        green as f32 / 255.0,
        blue as f32 / 255.0,
        1.0,
    ]
}

impl Labels {
    /// # Safety
    /// `cmd` is recording, and `text` starts with `name` and a NUL.
    #[inline(always)]
    pub(crate) unsafe fn begin(
        &self,
        cmd: vk::CommandBuffer,
        name: &str,
        text: &[u8],
        scan: NameScan,
        color: Option<[u8; 3]>,
    ) {
        let color = color.map_or(PALETTE_AS_FLOATS[scan.palette_index()], as_floats);
        let open = |text: &[u8]| {
            let label = vk::DebugUtilsLabelEXT {
                p_label_name: text.as_ptr().cast(),
                color,
                ..Default::default()
            };
            // SAFETY: `cmd` is recording, and `text` has a NUL.
            unsafe { (self.begin)(cmd, &label) };
        };
        if scan.has_nul {
            open(&c_string(name));
        } else {
            open(text);
        }
    }

    /// # Safety
    /// `cmd` is recording, and a label is open.
    #[inline]
    pub(crate) unsafe fn end(&self, cmd: vk::CommandBuffer) {
        // SAFETY: the command needs only a recording buffer and an open label.
        unsafe { (self.end)(cmd) };
    }

    /// # Safety
    /// `object` belongs to `device`, and no other thread is using it.
    pub(super) unsafe fn name(&self, device: vk::Device, object: impl vk::Handle, name: &str) {
        let text = c_string(name);
        let mut info = vk::DebugUtilsObjectNameInfoEXT::default().object_handle(object);
        info.p_object_name = text.as_ptr().cast();
        // SAFETY: nobody else is using the object, and `text` ends in its only NUL. An object
        // that gets no name still works, so the result is of no use.
        let _ = unsafe { (self.name_object)(device, &info) };
    }
}

/// A NUL inside `name` would cut it short, so it becomes the visible symbol for one.
#[cold]
fn c_string(name: &str) -> Vec<u8> {
    (name.replace('\0', "\u{2400}") + "\0").into_bytes()
}
