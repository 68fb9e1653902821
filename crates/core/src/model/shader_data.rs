//! What a recording has of its shaders only if it was asked to keep them.

use super::Shader;

#[derive(Clone, Debug, PartialEq)]
pub enum ShaderData {
    /// SPIR-V, with its hash as in [`Shader::hash`].
    Code { hash: String, bytes: Vec<u8> },
    /// One stage of one pipeline. Other pipelines may make something else of the same shader.
    Compiled {
        shader: Shader,
        executables: Vec<Executable>,
    },
}

/// Machine code, as `VK_KHR_pipeline_executable_properties` tells of it.
#[derive(Clone, Debug, PartialEq)]
pub struct Executable {
    /// The driver's name for it. It may hold several stages.
    pub name: String,
    /// Names and values in the driver's own words, such as its registers and spills.
    pub statistics: Vec<(String, String)>,
}

impl ShaderData {
    /// Roughly the memory that it holds.
    pub(crate) fn bytes(&self) -> usize {
        let of_statistic = |(name, value): &(String, String)| 64 + name.len() + value.len();
        let of_executable = |it: &Executable| {
            64 + it.name.len() + it.statistics.iter().map(of_statistic).sum::<usize>()
        };
        match self {
            Self::Code { bytes, .. } => bytes.len(),
            Self::Compiled {
                shader,
                executables,
            } => {
                512 + 128 * shader.constants.len()
                    + executables.iter().map(of_executable).sum::<usize>()
            }
        }
    }
}
