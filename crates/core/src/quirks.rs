//! What is known to be odd about some drivers.
//!
//! It goes by the properties of Vulkan 1.0 alone, because a library cannot know whether the instance
//! allows asking for more.

use std::ffi::CStr;

const AMD: u32 = 0x1002;
const IMAGINATION: u32 = 0x1010;
const APPLE: u32 = 0x106b;
const NVIDIA: u32 = 0x10de;
const ARM: u32 = 0x13b5;
const BROADCOM: u32 = 0x14e4;
const GOOGLE: u32 = 0x1ae0;
const QUALCOMM: u32 = 0x5143;
const INTEL: u32 = 0x8086;
/// For drivers with no vendor of their own: lavapipe, and Asahi on Apple's GPUs.
const MESA: u32 = 0x10005;

/// Metal has about this many sample buffers. Later pools are created without an error, and then
/// give wrong values.
const METAL_POOLS: usize = 32;

const LAVAPIPE_NOTE: &str = "lavapipe can miss the time of a dispatch after a render pass, and cannot \
    time the parts of a pass. Isolate such a dispatch, and time whole passes.";
const TILER_NOTE: &str = "This GPU is tile-based, so times inside a render pass mean little. Time \
    whole passes.";
const TURNIP_NOTE: &str = "On turnip every timestamp stalls the GPU, so each section is isolated \
    and the frame is slower. Time fewer sections to see its real speed.";
const MOLTEN_VK_NOTE: &str = "MoltenVK may charge consecutive dispatches or copies to the first, so \
    isolate them. If a frame has several submits, switch on host query reset.";

#[derive(Clone, Debug, Default)]
pub struct Quirks {
    pub device: String,
    pub driver: String,
    /// What to distrust here, and the cure.
    pub notes: Vec<String>,
    /// After a label is closed in a buffer that did not open it, the next one there crashes.
    pub fragile_labels: bool,
    pub max_pools: Option<usize>,
    /// `timestampPeriod` is measured anew each time that it is asked for.
    pub period_varies: bool,
    pub is_lavapipe: bool,
    /// A pass runs tile by tile, so a timestamp inside one doesn't lie between its draws.
    pub tile_based: bool,
    /// `vkCmdCopyQueryPoolResults` doesn't wait for timestamps of the same submit.
    pub copies_stale_queries: bool,
}

impl Quirks {
    /// Takes `deviceName`, `vendorID` and `driverVersion`.
    pub fn of(name: &CStr, vendor: u32, version: u32) -> Self {
        let device = name.to_string_lossy().into_owned();
        let (major, minor, patch) = (version >> 22, version >> 12 & 0x3ff, version & 0xfff);
        // Mesa numbers its drivers by year, and so by chance does Arm. Older lavapipe has no number.
        let mesa = vendor == MESA || (17..40).contains(&major);
        let molten_vk = !mesa && (vendor == APPLE || cfg!(target_vendor = "apple"));
        let is_lavapipe = vendor == MESA && device.starts_with("llvmpipe");
        let asahi = vendor == MESA && device.starts_with("Apple");
        let tile_based = asahi || [IMAGINATION, APPLE, ARM, BROADCOM, QUALCOMM].contains(&vendor);
        let notes = [
            (is_lavapipe, LAVAPIPE_NOTE),
            (tile_based, TILER_NOTE),
            (vendor == QUALCOMM && mesa, TURNIP_NOTE),
            (molten_vk, MOLTEN_VK_NOTE),
        ];
        let numbered = |name: &str| format!("{name} {major}.{minor}.{patch}");
        let driver = match vendor {
            _ if (vendor, version) == (0, 0) => String::new(),
            MESA if is_lavapipe && major == 0 => "Mesa lavapipe".to_owned(),
            MESA if is_lavapipe => numbered("Mesa lavapipe"),
            MESA if asahi => numbered("Mesa Asahi"),
            ARM => numbered("Arm or Mesa"),
            _ if mesa => numbered("Mesa"),
            GOOGLE => numbered("SwiftShader"),
            _ if molten_vk => {
                let [major, minor, patch] = [version / 10_000, version / 100 % 100, version % 100];
                format!("MoltenVK {major}.{minor}.{patch}")
            }
            NVIDIA => format!("NVIDIA {major}.{:02}", version >> 14 & 0xff),
            INTEL => format!("Intel {}.{}", version >> 14, version & 0x3fff),
            AMD => numbered("AMD"),
            QUALCOMM => numbered("Qualcomm"),
            _ => numbered(&format!("vendor {vendor:#x}, version")),
        };
        Self {
            device,
            driver,
            notes: (notes.into_iter())
                .filter(|&(applies, _)| applies)
                .map(|(_, note)| note.to_owned())
                .collect(),
            fragile_labels: mesa && (major, minor) < (26, 1),
            max_pools: molten_vk.then_some(METAL_POOLS),
            period_varies: molten_vk && vendor != APPLE,
            is_lavapipe,
            tile_based,
            copies_stale_queries: molten_vk,
        }
    }

    /// Leaves out the notes on what the layer cures by itself, or counts as a loss.
    pub fn under_the_layer(mut self) -> Self {
        let dealt_with = [LAVAPIPE_NOTE, TILER_NOTE, MOLTEN_VK_NOTE];
        self.notes.retain(|note| !dealt_with.contains(&&**note));
        self
    }
}
