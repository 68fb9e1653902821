//! The entries that only `run --shaders` writes.

use prost::Message;

use super::details::Shader;
use crate::model::{self, ShaderData, short_hash};

/// A SPIR-V module, at its first use.
#[derive(Clone, Message)]
pub struct Code {
    #[prost(fixed64, tag = "1")]
    pub hash: u64,
    #[prost(bytes = "vec", tag = "2")]
    pub bytes: Vec<u8>,
}

impl Code {
    /// A larger module is not kept, as an entry must hold it whole.
    pub const MAX_BYTES: usize = 32 << 20;
}

/// What the driver made of one stage of a pipeline.
#[derive(Clone, Message)]
pub struct Compiled {
    #[prost(message, required, tag = "1")]
    pub shader: Shader,
    #[prost(message, repeated, tag = "2")]
    pub executables: Vec<Executable>,
}

/// See [`model::Executable`].
#[derive(Clone, Message)]
pub struct Executable {
    #[prost(string, tag = "1")]
    pub name: String,
    #[prost(message, repeated, tag = "2")]
    pub statistics: Vec<Statistic>,
}

#[derive(Clone, Message)]
pub struct Statistic {
    #[prost(string, tag = "1")]
    pub name: String,
    #[prost(string, tag = "2")]
    pub value: String,
}

impl From<Code> for ShaderData {
    fn from(Code { hash, bytes }: Code) -> Self {
        let hash = short_hash(hash);
        Self::Code { hash, bytes }
    }
}

impl From<Compiled> for ShaderData {
    fn from(compiled: Compiled) -> Self {
        let executable = |it: Executable| model::Executable {
            name: it.name,
            statistics: it
                .statistics
                .into_iter()
                .map(|it| (it.name, it.value))
                .collect(),
        };
        Self::Compiled {
            shader: compiled.shader.into(),
            executables: compiled.executables.into_iter().map(executable).collect(),
        }
    }
}
