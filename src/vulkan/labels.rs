//! Debug-utils labels and object names.

use ash::vk;

use crate::frame::{PALETTE, palette_index};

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
    /// Opens a label. `text` is scratch space.
    ///
    /// # Safety
    /// `cmd` is recording.
    #[inline]
    pub(crate) unsafe fn begin(
        &self,
        cmd: vk::CommandBuffer,
        name: &str,
        color: Option<[u8; 3]>,
        text: &mut Vec<u8>,
    ) {
        write_c_string(name, text);
        let label = vk::DebugUtilsLabelEXT {
            p_label_name: text.as_ptr().cast(),
            color: color.map_or_else(|| PALETTE_AS_FLOATS[palette_index(name)], as_floats),
            ..Default::default()
        };
        // SAFETY: `cmd` is recording, and `text` ends in its only NUL.
        unsafe { (self.begin)(cmd, &label) };
    }

    /// # Safety
    /// `cmd` is recording, and a label is open.
    #[inline]
    pub(crate) unsafe fn end(&self, cmd: vk::CommandBuffer) {
        // SAFETY: the caller's promises are this command's valid usage.
        unsafe { (self.end)(cmd) };
    }

    /// # Safety
    /// `object` belongs to `device`, and no other thread is using it.
    pub(super) unsafe fn name(&self, device: vk::Device, object: impl vk::Handle, name: &str) {
        let mut text = Vec::new();
        write_c_string(name, &mut text);
        let mut info = vk::DebugUtilsObjectNameInfoEXT::default().object_handle(object);
        info.p_object_name = text.as_ptr().cast();
        // SAFETY: the caller vouches for the object, and `text` ends in its only NUL. An object
        // that gets no name still works, so the result is of no use.
        let _ = unsafe { (self.name_object)(device, &info) };
    }
}

/// A NUL inside `name` would cut it short, so it becomes the visible symbol for one.
#[inline]
fn write_c_string(name: &str, text: &mut Vec<u8>) {
    text.clear();
    if has_nul(name.as_bytes()) {
        text.extend_from_slice(name.replace('\0', "\u{2400}").as_bytes());
    } else {
        text.extend_from_slice(name.as_bytes());
    }
    text.push(0);
}

/// Looks at eight bytes at a time: on short names, `contains` goes byte by byte.
#[inline]
fn has_nul(bytes: &[u8]) -> bool {
    let in_word = |word: &[u8; 8]| {
        let word = u64::from_ne_bytes(*word);
        word.wrapping_sub(0x0101_0101_0101_0101) & !word & 0x8080_8080_8080_8080 != 0
    };
    match bytes.last_chunk::<8>() {
        Some(last) => in_word(last) || bytes.as_chunks::<8>().0.iter().any(in_word),
        None => bytes.contains(&0),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_nul_is_found_at_every_position_and_nowhere_else() {
        for length in 0..30 {
            let clean: Vec<u8> = (0..length)
                .map(|index| [1, 0x80, 0xff][index % 3])
                .collect();
            assert!(!has_nul(&clean));
            for position in 0..length {
                let mut bytes = clean.clone();
                bytes[position] = 0;
                assert!(has_nul(&bytes), "{bytes:?}");
            }
        }
    }
}
