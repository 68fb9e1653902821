//! The entries that say what a pass or a command is, and what they become in the model.

use std::sync::Arc;

use prost::{Message, Oneof};

use crate::model::{self, MAX_CONSTANTS, MAX_PUSH_WORDS, short_hash};

const MAX_TEXT_BYTES: usize = 1024;
const MAX_ATTACHMENTS: usize = 64;

/// Details are numbered from 0, in the order of these entries.
#[derive(Clone, Message)]
pub struct Detail {
    /// `None` for one that only a later release knows.
    #[prost(oneof = "Kind", tags = "1,2,3")]
    pub kind: Option<Kind>,
}

#[derive(Clone, Oneof)]
pub enum Kind {
    #[prost(message, tag = "1")]
    Pipeline(Pipeline),
    #[prost(message, tag = "2")]
    Pass(Pass),
    #[prost(message, tag = "3")]
    Shape(Shape),
}

/// A pipeline, or a shader object.
#[derive(Clone, Message)]
pub struct Pipeline {
    /// The sum of its shaders' hashes.
    #[prost(fixed64, tag = "1")]
    pub hash: u64,
    #[prost(message, repeated, tag = "2")]
    pub shaders: Vec<Shader>,
}

/// See [`model::Shader`].
#[derive(Clone, Message)]
pub struct Shader {
    #[prost(fixed64, tag = "1")]
    pub hash: u64,
    #[prost(string, tag = "2")]
    pub stage: String,
    #[prost(string, tag = "3")]
    pub entry_point: String,
    #[prost(message, repeated, tag = "4")]
    pub constants: Vec<Constant>,
    #[prost(uint32, repeated, tag = "5")]
    pub local_size: Vec<u32>,
    #[prost(uint64, optional, tag = "6")]
    pub shared_bytes: Option<u64>,
    #[prost(bool, tag = "7")]
    pub knows_push_words: bool,
    #[prost(message, repeated, tag = "8")]
    pub push_words: Vec<PushWord>,
    #[prost(string, optional, tag = "9")]
    pub name: Option<String>,
}

#[derive(Clone, Message)]
pub struct Constant {
    #[prost(uint32, tag = "1")]
    pub id: u32,
    #[prost(string, tag = "2")]
    pub name: String,
    #[prost(string, tag = "3")]
    pub value: String,
}

#[derive(Clone, Message)]
pub struct PushWord {
    #[prost(uint32, tag = "1")]
    pub word: u32,
    #[prost(string, tag = "2")]
    pub name: String,
    #[prost(bool, tag = "3")]
    pub is_float: bool,
}

/// See [`model::Pass`].
#[derive(Clone, Message)]
pub struct Pass {
    #[prost(uint32, repeated, tag = "1")]
    pub size: Vec<u32>,
    #[prost(uint32, optional, tag = "2")]
    pub layers: Option<u32>,
    #[prost(uint32, optional, tag = "3")]
    pub samples: Option<u32>,
    #[prost(message, repeated, tag = "4")]
    pub attachments: Vec<Attachment>,
}

#[derive(Clone, Message)]
pub struct Attachment {
    #[prost(string, tag = "1")]
    pub role: String,
    #[prost(string, tag = "2")]
    pub format: String,
    #[prost(string, optional, tag = "3")]
    pub load: Option<String>,
    #[prost(string, optional, tag = "4")]
    pub store: Option<String>,
    #[prost(bool, tag = "5")]
    pub is_swapchain: bool,
}

/// The arguments of a dispatch.
#[derive(Clone, Message)]
pub struct Shape {
    /// An indirect one has none.
    #[prost(uint32, repeated, tag = "1")]
    pub groups: Vec<u32>,
    /// A bit for each word of the push constants that `values` has.
    #[prost(uint64, tag = "2")]
    pub words: u64,
    #[prost(uint32, repeated, tag = "3")]
    pub values: Vec<u32>,
}

/// A detail that has been checked.
pub(super) enum Known {
    Pipeline(String, Vec<Arc<model::Shader>>),
    Pass(model::Pass),
    Shape(Option<[u32; 3]>, Vec<model::PushConstant>),
    Nothing,
}

impl From<Detail> for Known {
    fn from(detail: Detail) -> Self {
        match detail.kind {
            Some(Kind::Pipeline(Pipeline { hash, shaders })) => {
                let shaders = shaders.into_iter().map(|it| Arc::new(it.into()));
                Self::Pipeline(short_hash(hash), shaders.collect())
            }
            Some(Kind::Pass(pass)) => Self::Pass(pass.into()),
            Some(Kind::Shape(shape)) => {
                let words = (0..u64::BITS).filter(|word| shape.words >> word & 1 == 1);
                let pairs = words.zip(shape.values);
                let constants = pairs.map(|(word, value)| model::PushConstant { word, value });
                Self::Shape(shape.groups.try_into().ok(), constants.collect())
            }
            None => Self::Nothing,
        }
    }
}

fn bounded(mut text: String) -> String {
    while text.len() > MAX_TEXT_BYTES {
        text.pop();
    }
    text
}

impl From<Pass> for model::Pass {
    fn from(pass: Pass) -> Self {
        let attachment = |it: Attachment| model::Attachment {
            role: bounded(it.role),
            format: bounded(it.format),
            load: it.load.map(bounded),
            store: it.store.map(bounded),
            is_swapchain: it.is_swapchain,
        };
        let attachments = pass.attachments.into_iter().take(MAX_ATTACHMENTS);
        Self {
            size: pass.size.try_into().ok(),
            layers: pass.layers,
            samples: pass.samples,
            attachments: attachments.map(attachment).collect(),
            content: model::PassContent::Draws,
        }
    }
}

impl From<Shader> for model::Shader {
    fn from(shader: Shader) -> Self {
        let constants = shader.constants.into_iter().take(MAX_CONSTANTS);
        let constants = constants.map(|it| model::Constant {
            id: it.id,
            name: bounded(it.name),
            value: bounded(it.value),
        });
        let words = shader.push_words.into_iter().take(MAX_PUSH_WORDS);
        let words = words.map(|it| model::PushWord {
            word: it.word,
            name: bounded(it.name),
            is_float: it.is_float,
        });
        Self {
            hash: short_hash(shader.hash),
            stage: bounded(shader.stage),
            entry_point: bounded(shader.entry_point),
            constants: constants.collect(),
            local_size: shader.local_size.try_into().ok(),
            shared_bytes: shader.shared_bytes,
            push_words: shader.knows_push_words.then(|| words.collect()),
            name: shader.name.map(bounded),
        }
    }
}

impl Shader {
    /// `hash` is that of its code, in full.
    pub fn new(hash: u64, shader: model::Shader) -> Self {
        let constant = |model::Constant { id, name, value }| Constant { id, name, value };
        let word = |it: model::PushWord| PushWord {
            word: it.word,
            name: it.name,
            is_float: it.is_float,
        };
        Self {
            hash,
            stage: shader.stage,
            entry_point: shader.entry_point,
            constants: shader.constants.into_iter().map(constant).collect(),
            local_size: shader.local_size.into_iter().flatten().collect(),
            shared_bytes: shader.shared_bytes,
            knows_push_words: shader.push_words.is_some(),
            push_words: shader.push_words.into_iter().flatten().map(word).collect(),
            name: shader.name,
        }
    }
}
