//! What is known of the program's objects, and the names that sections get from it.
//!
//! Programs name an object after they create it, and destroy what others were made from. So objects
//! share each other, and names are put together only when times are read.

use std::fmt::Write;
use std::sync::{Arc, Mutex};

use ash::vk::{self, Handle};
use ash_profiler_core::activity::details;
use ash_profiler_core::model::{Shader, short_hash, stable_hash};
use foldhash::HashMap;
use smallvec::SmallVec;

use crate::attachments::{Attachment, Target};
use crate::process::lock;
use crate::shaders::{Code, PushValues, detail_key};

pub struct Object {
    name: Mutex<Option<Arc<str>>>,
    pub detail: Detail,
}

pub enum Detail {
    Plain,
    Image(Image),
    /// What its images are like, and their handles.
    Swapchain(Image, Mutex<Vec<vk::Image>>),
    View {
        image: Option<Arc<Object>>,
        format: vk::Format,
        level: u32,
    },
    RenderPass {
        /// That of each subpass, or none without multiview.
        view_masks: Vec<u32>,
        attachments: SmallVec<[Attachment; 2]>,
    },
    Framebuffer {
        views: Views,
        size: vk::Extent2D,
        layers: u32,
    },
    Shader(Code),
    /// Or a shader object.
    Pipeline(Pipeline),
}

#[derive(Clone, Copy)]
pub struct Image {
    pub size: vk::Extent2D,
    pub format: vk::Format,
    pub layers: u32,
    pub samples: u32,
    /// The debug names of those differ from frame to frame, so they are not used.
    pub is_swapchain: bool,
}

pub struct Pipeline {
    pub stages: Vec<Stage>,
    /// Pipelines with the same shaders and constants share it.
    pub key: u64,
    pub push_values: PushValues,
}

impl Pipeline {
    pub fn new(stages: Vec<Stage>) -> Self {
        let parts = Vec::from_iter(
            stages
                .iter()
                .map(|it| (it.shader.code_hash(), &it.described)),
        );
        Self {
            key: detail_key(parts),
            push_values: PushValues::new(stages.first().map(|it| &*it.described)),
            stages,
        }
    }

    fn code_hash(&self) -> u64 {
        (self.stages.iter()).fold(0, |sum, stage| sum.wrapping_add(stage.shader.code_hash()))
    }

    pub fn codes(&self) -> impl Iterator<Item = &Code> {
        self.stages
            .iter()
            .filter_map(|stage| match &stage.shader.detail {
                Detail::Shader(code) => Some(code),
                _ => None,
            })
    }

    pub fn detail(&self) -> details::Kind {
        let shader = |stage: &Stage| {
            let mut described = (*stage.described).clone();
            described.name = stage.shader.name().map(|it| it.chars().take(256).collect());
            details::Shader::new(stage.shader.code_hash(), described)
        };
        details::Kind::Pipeline(details::Pipeline {
            hash: self.code_hash(),
            shaders: self.stages.iter().map(shader).collect(),
        })
    }
}

pub type Views = SmallVec<[Arc<Object>; 2]>;

#[derive(Clone)]
pub struct Stage {
    pub stage: vk::ShaderStageFlags,
    pub shader: Arc<Object>,
    /// It lacks its hash and its name.
    pub described: Arc<Shader>,
    /// A shader object's row has never had it, and `main` says nothing.
    pub names_entry_point: bool,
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
        let Detail::Pipeline(Pipeline { stages, .. }) = &self.detail else {
            return write_hash(out, self.code_hash());
        };
        // The last stage is the fragment shader, which says most about a draw.
        let named = stages
            .iter()
            .rev()
            .find_map(|stage| Some((stage, stage.shader.name()?)));
        let stage = named.as_ref().map(|&(stage, _)| stage).or(stages.last());
        let entry_point = stage
            .filter(|it| it.names_entry_point)
            .map(|it| &*it.described.entry_point);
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
            Detail::Shader(code) => code.hash,
            Detail::Pipeline(pipeline) => pipeline.code_hash(),
            _ => 0,
        }
    }

    pub fn image_size(&self) -> Option<vk::Extent2D> {
        match self.detail {
            Detail::Image(image) => Some(image.size),
            _ => None,
        }
    }

    /// The size of a view, if its image is known.
    pub fn view_size(&self) -> Option<vk::Extent2D> {
        let Detail::View { level, .. } = &self.detail else {
            return None;
        };
        let size = self.viewed_image().filter(|it| !it.is_swapchain)?.size;
        let shrink = |side: u32| side.checked_shr(*level).unwrap_or(0).max(1);
        Some(vk::Extent2D {
            width: shrink(size.width),
            height: shrink(size.height),
        })
    }

    pub fn viewed_image(&self) -> Option<Image> {
        let Detail::View { image, .. } = &self.detail else {
            return None;
        };
        match image.as_ref()?.detail {
            Detail::Image(image) => Some(image),
            _ => None,
        }
    }

    pub fn is_swapchain_view(&self) -> bool {
        self.viewed_image().is_some_and(|it| it.is_swapchain)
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

fn write_hash(out: &mut String, hash: u64) {
    _ = write!(out, "#{}", short_hash(hash));
}

/// What a section without a label is named after.
pub enum Subject {
    /// A verb such as "dispatch", and the pipeline or shader.
    Program(&'static str, Option<Arc<Object>>),
    Pass {
        pass: Option<Arc<Object>>,
        views: Views,
        target: Target,
    },
}

impl Subject {
    pub fn pipeline(&self) -> Option<&Pipeline> {
        match self {
            Self::Program(_, Some(program)) => match &program.detail {
                Detail::Pipeline(pipeline) => Some(pipeline),
                _ => None,
            },
            _ => None,
        }
    }

    pub fn write_name(&self, out: &mut String) {
        match self {
            Self::Program(verb, program) => {
                out.push_str(verb);
                if let Some(program) = program {
                    out.push(' ');
                    program.write_program_name(out);
                }
            }
            Self::Pass {
                pass,
                views,
                target,
            } => write_pass_name(out, pass.as_deref(), views, target.size),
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
            lock(&self.identified).insert(stable_hash(bytes.iter().copied()), shader);
        }
    }

    /// The shader with this module identifier, if the program has asked for it in this run.
    pub fn identified(&self, identifier: &[u8]) -> Option<Arc<Object>> {
        lock(&self.identified)
            .get(&stable_hash(identifier.iter().copied()))
            .cloned()
    }

    pub fn views(&self, handles: impl IntoIterator<Item = vk::ImageView>) -> Views {
        let objects = lock(&self.live);
        let view = |handle| objects.get(&key(handle)).cloned();
        handles.into_iter().filter_map(view).collect()
    }

    pub fn remove(&self, handle: impl Handle) {
        let mut objects = lock(&self.live);
        if let Some(object) = objects.remove(&key(handle))
            && let Detail::Swapchain(_, images) = &object.detail
        {
            for &image in lock(images).iter() {
                objects.remove(&key(image));
            }
        }
    }
}
