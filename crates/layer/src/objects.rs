//! What is known of the program's objects, and the names that sections get from it.
//!
//! Programs name an object after they create it, and destroy what others were made from. So objects
//! share each other, and names are put together only when times are read.

use std::fmt::Write;
use std::sync::{Arc, Mutex};

use ash::vk::{self, Handle};
use foldhash::HashMap;
use smallvec::SmallVec;

use crate::process::lock;

pub struct Object {
    name: Mutex<Option<Arc<str>>>,
    pub detail: Detail,
}

pub enum Detail {
    Plain,
    Image(vk::Extent2D),
    /// Their debug names differ from frame to frame, so they are not used.
    SwapchainImage,
    Swapchain(Mutex<Vec<vk::Image>>),
    View {
        image: Option<Arc<Object>>,
        format: vk::Format,
        level: u32,
    },
    /// The view mask of each subpass, or none without multiview.
    RenderPass(Vec<u32>),
    Framebuffer {
        views: Views,
        size: vk::Extent2D,
    },
    /// The hash of its code.
    Shader(u64),
    Pipeline(Vec<Stage>),
}

pub type Views = SmallVec<[Arc<Object>; 2]>;

#[derive(Clone)]
pub struct Stage {
    pub stage: vk::ShaderStageFlags,
    pub shader: Arc<Object>,
    /// Absent if it is `main`.
    pub entry_point: Option<Box<str>>,
}

impl Object {
    pub fn new(detail: Detail) -> Arc<Self> {
        let name = Mutex::new(None);
        Arc::new(Self { name, detail })
    }

    pub fn name(&self) -> Option<Arc<str>> {
        lock(&self.name).clone()
    }

    pub fn set_name(&self, name: &[u8]) {
        let name = String::from_utf8_lossy(name);
        *lock(&self.name) = (!name.trim().is_empty()).then(|| name.into());
    }

    /// Names a pipeline or shader: by its debug name, else by its shaders', else by their code.
    pub fn write_program_name(&self, out: &mut String) {
        if let Some(name) = self.name() {
            return out.push_str(&name);
        }
        let Detail::Pipeline(stages) = &self.detail else {
            return write_hash(out, self.code_hash());
        };
        // The last stage is the fragment shader, which says most about a draw.
        let named = stages
            .iter()
            .rev()
            .find_map(|stage| Some((stage, stage.shader.name()?)));
        let stage = named.as_ref().map(|&(stage, _)| stage).or(stages.last());
        let entry_point = stage.and_then(|stage| stage.entry_point.as_deref());
        match (named, entry_point) {
            (Some((_, name)), None) => out.push_str(&name),
            (Some((_, name)), Some(entry_point)) => out.extend([&name, " ", entry_point]),
            (None, _) => {
                out.extend(entry_point.into_iter().flat_map(|name| [name, " "]));
                write_hash(out, self.code_hash());
            }
        }
    }

    fn code_hash(&self) -> u64 {
        match &self.detail {
            Detail::Shader(hash) => *hash,
            Detail::Pipeline(stages) => {
                (stages.iter()).fold(0, |sum, stage| sum.wrapping_add(stage.shader.code_hash()))
            }
            _ => 0,
        }
    }

    pub fn image_size(&self) -> Option<vk::Extent2D> {
        match self.detail {
            Detail::Image(size) => Some(size),
            _ => None,
        }
    }

    /// The size of a view, if its image is known.
    pub fn view_size(&self) -> Option<vk::Extent2D> {
        let Detail::View { image, level, .. } = &self.detail else {
            return None;
        };
        let Detail::Image(size) = image.as_ref()?.detail else {
            return None;
        };
        let shrink = |side: u32| side.checked_shr(*level).unwrap_or(0).max(1);
        Some(vk::Extent2D {
            width: shrink(size.width),
            height: shrink(size.height),
        })
    }

    fn is_swapchain_view(&self) -> bool {
        matches!(&self.detail, Detail::View { image: Some(image), .. }
            if matches!(image.detail, Detail::SwapchainImage))
    }

    fn view_name(&self) -> Option<Arc<str>> {
        match &self.detail {
            Detail::View { image, .. } if !self.is_swapchain_view() => {
                self.name().or_else(|| image.as_ref()?.name())
            }
            _ => None,
        }
    }
}

/// FNV-1a, which unlike the hashers of maps is the same in every run and release.
pub fn hash_code(code: &[u8]) -> u64 {
    code.iter().fold(0xcbf2_9ce4_8422_2325, |hash, &byte| {
        (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3)
    })
}

fn write_hash(out: &mut String, hash: u64) {
    _ = write!(out, "#{:06x}", (hash ^ hash >> 24 ^ hash >> 48) & 0xff_ffff);
}

/// What a section without a label is named after.
pub enum Subject {
    /// A verb such as "dispatch", and the pipeline or shader.
    Program(&'static str, Option<Arc<Object>>),
    Pass {
        pass: Option<Arc<Object>>,
        views: Views,
        size: vk::Extent2D,
    },
}

impl Subject {
    pub fn write_name(&self, out: &mut String) {
        match self {
            Self::Program(verb, program) => {
                out.push_str(verb);
                if let Some(program) = program {
                    out.push(' ');
                    program.write_program_name(out);
                }
            }
            Self::Pass { pass, views, size } => write_pass_name(out, pass.as_deref(), views, *size),
        }
    }
}

fn write_pass_name(out: &mut String, pass: Option<&Object>, views: &Views, size: vk::Extent2D) {
    out.push_str("pass");
    let names: SmallVec<[_; 8]> = views.iter().map(|view| view.view_name()).collect();
    if names.iter().all(Option::is_none) {
        if let Some(name) = pass.and_then(Object::name) {
            return out.extend([" ", &name]);
        }
        _ = write!(out, " {}x{}", size.width, size.height);
    }
    for (index, (view, name)) in views.iter().zip(names).enumerate() {
        out.push_str(if index == 0 { " " } else { " + " });
        match (name, &view.detail) {
            (Some(name), _) => out.push_str(&name),
            _ if view.is_swapchain_view() => out.push_str("swapchain"),
            (_, Detail::View { format, .. }) => _ = write!(out, "{format:?}"),
            _ => {}
        }
    }
}

/// Identifies an object of a device.
pub type Key = (vk::ObjectType, u64);

pub fn key<H: Handle>(handle: H) -> Key {
    (H::TYPE, handle.as_raw())
}

/// A device's live objects.
#[derive(Default)]
pub struct Objects {
    live: Mutex<HashMap<Key, Arc<Object>>>,
    /// Shaders by the hash of their module identifier, which outlives the module.
    identified: Mutex<HashMap<u64, Arc<Object>>>,
}

impl Objects {
    pub fn insert(&self, handle: impl Handle, object: Arc<Object>) {
        lock(&self.live).insert(key(handle), object);
    }

    pub fn get(&self, handle: impl Handle) -> Option<Arc<Object>> {
        self.get_by_key(key(handle))
    }

    pub fn get_by_key(&self, key: Key) -> Option<Arc<Object>> {
        lock(&self.live).get(&key).cloned()
    }

    pub fn identify(&self, identifier: &vk::ShaderModuleIdentifierEXT<'_>, shader: Arc<Object>) {
        if let Some(bytes) = (identifier.identifier).get(..identifier.identifier_size as usize) {
            lock(&self.identified).insert(hash_code(bytes), shader);
        }
    }

    /// The shader with this module identifier, if the program has asked for it in this run.
    pub fn identified(&self, identifier: &[u8]) -> Option<Arc<Object>> {
        lock(&self.identified).get(&hash_code(identifier)).cloned()
    }

    pub fn views(&self, handles: impl IntoIterator<Item = vk::ImageView>) -> Views {
        let objects = lock(&self.live);
        let view = |handle| objects.get(&key(handle)).cloned();
        handles.into_iter().filter_map(view).collect()
    }

    pub fn remove(&self, handle: impl Handle) {
        let mut objects = lock(&self.live);
        if let Some(object) = objects.remove(&key(handle))
            && let Detail::Swapchain(images) = &object.detail
        {
            for &image in lock(images).iter() {
                objects.remove(&key(image));
            }
        }
    }
}
