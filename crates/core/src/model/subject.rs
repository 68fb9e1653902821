//! What a pass, dispatch, draw or copy is. Only the layer knows it.

use std::sync::Arc;

/// The most specialization constants of a shader, and words of push constants, that are kept.
pub const MAX_CONSTANTS: usize = 256;
pub const MAX_PUSH_WORDS: usize = 64;
/// A word of push constants with more values than this is no part of a shape.
pub const FEW_VALUES: usize = 16;
/// A row lists no more shaders than this.
const MAX_SHADERS: usize = 1024;

/// What a call is. That of a row has only what all its calls share, and all their shaders.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Subject {
    /// Its name without what was added to tell it from other rows.
    pub name: Arc<str>,
    /// Six hexadecimal digits for the code of a dispatch or draw, or for the fragment shader of a
    /// pass that is one triangle or quad.
    pub hash: Option<String>,
    /// Only a render pass has it.
    pub pass: Option<Pass>,
    /// The group counts of a dispatch that is not indirect.
    pub groups: Option<[u32; 3]>,
    /// Those of a dispatch, by word.
    pub push_constants: Vec<PushConstant>,
    /// The shaders that it runs, sorted.
    pub shaders: Vec<Arc<Shader>>,
}

/// A render pass instance.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Pass {
    /// The width and height of its framebuffer or attachments.
    pub size: Option<[u32; 2]>,
    /// Its layers or, with multiview, its views.
    pub layers: Option<u32>,
    /// The most samples of any attachment.
    pub samples: Option<u32>,
    /// In the program's order.
    pub attachments: Vec<Attachment>,
    /// What is recorded in it.
    pub content: PassContent,
}

/// What is recorded in a pass.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum PassContent {
    /// Anything else.
    #[default]
    Draws,
    /// It clears an attachment, and draws nothing.
    Clear,
    /// It neither clears nor draws.
    Empty,
    /// One draw of three vertices.
    Triangle,
    /// One draw of four or six vertices.
    Quad,
}

/// An image that a pass renders to.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Attachment {
    /// `color`, `depth`, `stencil` or `resolve`. One with depth and stencil is `depth`.
    pub role: String,
    /// As in Vulkan, without `VK_FORMAT_`.
    pub format: String,
    /// `load`, `clear`, `dont_care` or `none`.
    pub load: Option<String>,
    /// `store`, `dont_care` or `none`.
    pub store: Option<String>,
    /// It is an image of a swapchain.
    pub is_swapchain: bool,
}

/// One stage of a pipeline, as it is specialized. It lacks what its SPIR-V didn't tell.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub struct Shader {
    /// Six hexadecimal digits for its code.
    pub hash: String,
    /// As in Vulkan, in lower case: `vertex`, `fragment`, `compute` and so on.
    pub stage: String,
    /// The name of its entry point.
    pub entry_point: String,
    /// All that its code declares, with the values that they have here, by id.
    pub constants: Vec<Constant>,
    /// The size of a kernel's groups.
    pub local_size: Option<[u32; 3]>,
    /// The bytes of a kernel's shared variables, without padding.
    pub shared_bytes: Option<u64>,
    /// The words of the push constants that a kernel declares.
    pub push_words: Option<Vec<PushWord>>,
    /// Its module's debug name.
    pub name: Option<String>,
}

/// A specialization constant.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub struct Constant {
    /// Its `constant_id`.
    pub id: u32,
    /// Empty if the code has no names.
    pub name: String,
    /// Such as `8`, `0.5` or `true`.
    pub value: String,
}

/// What a shader calls four bytes of its push constants.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub struct PushWord {
    /// Their offset, over four.
    pub word: u32,
    /// Empty if the code has no names.
    pub name: String,
    /// They are a 32-bit float.
    pub is_float: bool,
}

/// Four bytes of a dispatch's push constants.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct PushConstant {
    /// Their offset, over four.
    pub word: u32,
    /// Their bits.
    pub value: u32,
}

/// FNV-1a, which unlike the hashers of maps is the same in every run and release.
pub fn stable_hash(bytes: impl IntoIterator<Item = u8>) -> u64 {
    bytes.into_iter().fold(0xcbf2_9ce4_8422_2325, |hash, byte| {
        (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3)
    })
}

/// The digits that stand for code in names.
pub fn short_hash(hash: u64) -> String {
    format!("{:06x}", (hash ^ hash >> 24 ^ hash >> 48) & 0xff_ffff)
}

impl Subject {
    /// The shader of a dispatch.
    pub fn kernel(&self) -> Option<&Arc<Shader>> {
        self.shaders.first().filter(|shader| shader.is_kernel())
    }

    /// Such as `k=256`, or `w1=256` for a word without a name.
    pub fn push_constant_text(&self, PushConstant { word, value }: PushConstant) -> String {
        let words = self.kernel().and_then(|it| it.push_words.as_deref());
        let known = words.unwrap_or_default().iter().find(|it| it.word == word);
        let value = match known.is_some_and(|it| it.is_float) {
            true => format!("{:?}", f32::from_bits(value)),
            false => value.to_string(),
        };
        match known.filter(|it| !it.name.is_empty()) {
            Some(known) => format!("{}={value}", known.name),
            None => format!("w{word}={value}"),
        }
    }

    /// Keeps what it shares with another call of its row.
    pub(crate) fn absorb(&mut self, other: &Self) {
        keep_if_same(&mut self.hash, &other.hash);
        keep_if_same(&mut self.groups, &other.groups);
        if self.push_constants != other.push_constants {
            (self.push_constants).retain(|it| other.push_constants.contains(it));
        }
        match (&mut self.pass, &other.pass) {
            (Some(pass), Some(other)) => pass.absorb(other),
            (pass, _) => *pass = None,
        }
        for shader in &other.shaders {
            // Comparing a shader with itself is the slowest case, and the usual one.
            let order = |it: &Arc<Shader>| match Arc::ptr_eq(it, shader) {
                true => std::cmp::Ordering::Equal,
                false => it.cmp(shader),
            };
            if let Err(place) = self.shaders.binary_search_by(order)
                && self.shaders.len() < MAX_SHADERS
            {
                self.shaders.insert(place, shader.clone());
            }
        }
    }
}

impl Pass {
    /// Its content, if it draws nothing.
    pub fn bare_content(&self) -> Option<PassContent> {
        Some(self.content).filter(|it| matches!(it, PassContent::Clear | PassContent::Empty))
    }

    fn absorb(&mut self, other: &Self) {
        keep_if_same(&mut self.size, &other.size);
        keep_if_same(&mut self.layers, &other.layers);
        keep_if_same(&mut self.samples, &other.samples);
        if self.content != other.content {
            self.content = PassContent::Draws;
        }
        let mut others = other.attachments.iter();
        let stays = |own: &mut Attachment| {
            others.next().is_some_and(|other| {
                keep_if_same(&mut own.load, &other.load);
                keep_if_same(&mut own.store, &other.store);
                own.is_swapchain &= other.is_swapchain;
                own.role == other.role && own.format == other.format
            })
        };
        if !self.attachments.iter_mut().all(stays) || others.len() > 0 {
            self.attachments.clear();
        }
    }
}

fn keep_if_same<T: PartialEq>(own: &mut Option<T>, other: &Option<T>) {
    if own != other {
        *own = None;
    }
}

impl Shader {
    /// Whether it is a compute shader.
    pub fn is_kernel(&self) -> bool {
        self.stage == "compute"
    }

    /// The invocations in one of its groups.
    pub fn group_size(&self) -> Option<u64> {
        product(self.local_size?)
    }
}

/// It is `None` if it overflows.
pub fn product(sides: impl IntoIterator<Item = u32>) -> Option<u64> {
    (sides.into_iter()).try_fold(1_u64, |product, side| product.checked_mul(side.into()))
}

/// Such as `96x1x1`.
pub fn sides_text(sides: &[u32]) -> String {
    Vec::from_iter(sides.iter().map(u32::to_string)).join("x")
}

impl std::fmt::Display for Constant {
    /// Such as `TILE=8`, or `c3=8` without a name.
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match &*self.name {
            "" => write!(out, "c{}={}", self.id, self.value),
            name => write!(out, "{name}={}", self.value),
        }
    }
}
