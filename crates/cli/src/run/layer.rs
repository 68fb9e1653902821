//! The layer that this binary carries, and making the Vulkan loader find it.

use std::ffi::OsString;
use std::hash::{DefaultHasher, Hasher};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Stdio};
use std::{env, fs};

use anyhow::{Context, Result};
use tempfile::NamedTempFile;

use super::recordings::Folder;

const NAME: &str = "VK_LAYER_ASH_profiler";
/// With this variable set, `run` only calls [`probe`].
pub const PROBE: &str = "ASH_PROFILER_PROBE";
const LIBRARY: &[u8] = include_bytes!(env!("LAYER_PATH"));

/// The folder with the library and its manifest.
pub struct Layer(PathBuf);

impl Layer {
    /// Puts it in the user's cache, where it stays for launchers to use.
    pub fn install() -> Result<Self> {
        let cache = dirs::cache_dir().context("there is no cache folder: set HOME")?;
        Self::install_in(&cache.join("ash-profiler"))
    }

    /// Without a home, a private temporary folder will do.
    pub fn install_or_use(folder: &Folder) -> Result<Self> {
        Self::install().or_else(|_| Self::install_in(folder.path()))
    }

    fn install_in(parent: &Path) -> Result<Self> {
        // Each build has its own folder, so that none replaces a library that is in use.
        let mut hasher = DefaultHasher::new();
        hasher.write(LIBRARY);
        let folder = parent.join(format!("layer-{:016x}", hasher.finish()));
        let manifest = serde_json::json!({
            "file_format_version": "1.2.0",
            "layer": {
                "name": NAME,
                "type": "GLOBAL",
                "library_path": Path::new(".").join(env!("LAYER_NAME")),
                "api_version": "1.4.0",
                "implementation_version": "1",
                "description": "ash-profiler: GPU times of labels, passes, dispatches and copies",
            },
        });
        let install = || {
            let mut builder = fs::DirBuilder::new();
            #[cfg(unix)]
            std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
            builder.recursive(true).create(&folder)?;
            place(&folder, env!("LAYER_NAME"), LIBRARY)?;
            place(&folder, "layer.json", manifest.to_string().as_bytes())
        };
        install().with_context(|| format!("cannot write the Vulkan layer to {folder:?}"))?;
        Ok(Self(folder))
    }

    /// The loader's variables, with the layer added to what the user has set.
    pub fn variables(&self) -> Result<[(&'static str, OsString); 2]> {
        self.variables_over(|name| env::var_os(name))
    }

    /// Switches the layer on for `command`, which may have variables of its own.
    pub fn add_to(&self, command: &mut Command) -> Result<()> {
        let variables = self.variables_over(|name| {
            match command.get_envs().find(|&(other, _)| other == name) {
                Some((_, value)) => value.map(OsString::from),
                None => env::var_os(name),
            }
        })?;
        command.envs(variables);
        Ok(())
    }

    fn variables_over(
        &self,
        get: impl Fn(&str) -> Option<OsString>,
    ) -> Result<[(&'static str, OsString); 2]> {
        // The first makes the loader ignore the second.
        let paths = match get("VK_LAYER_PATH") {
            Some(_) => "VK_LAYER_PATH",
            None => "VK_ADD_LAYER_PATH",
        };
        Ok([
            put_first(paths, get(paths), &self.0)?,
            put_first(
                "VK_INSTANCE_LAYERS",
                get("VK_INSTANCE_LAYERS"),
                NAME.as_ref(),
            )?,
        ])
    }

    /// Why no program can load the layer here, if that is so. The loader itself says nothing.
    pub fn obstacle(&self, folder: &Folder) -> Option<String> {
        let status = Command::new(env::current_exe().ok()?)
            .args(["run", "probe"])
            .env(PROBE, "1")
            .envs(self.variables().ok()?)
            .env("ASH_PROFILER_FOLDER", folder.path())
            .env("ASH_PROFILER_WATCHED", "1")
            .stdin(Stdio::null())
            .output()
            .ok()?
            .status;
        if !status.success() {
            Some("no program can use Vulkan here. Install the Vulkan loader and a driver.".into())
        } else if folder.layer_has_loaded() {
            None
        } else {
            Some(format!(
                "the Vulkan loader skips it in {:?}. It needs a loader of version 1.3.211 or later, \
                 and a file system that allows execution. VK_LOADER_DEBUG=layer,error shows why.",
                self.0
            ))
        }
    }
}

/// Creates an instance, as any Vulkan program would.
pub fn probe() -> ExitCode {
    use ash::vk::{InstanceCreateFlags, InstanceCreateInfo};
    let portability = [ash::khr::portability_enumeration::NAME.as_ptr()];
    let portable = InstanceCreateInfo::default()
        .flags(InstanceCreateFlags::ENUMERATE_PORTABILITY_KHR)
        .enabled_extension_names(&portability);
    // SAFETY: the system's loader is trusted, the infos are valid, and the instance has no children.
    let created = unsafe {
        ash::Entry::load().is_ok_and(|entry| {
            let instance = (entry.create_instance(&InstanceCreateInfo::default(), None))
                .or_else(|_| entry.create_instance(&portable, None));
            instance.map(|it| it.destroy_instance(None)).is_ok()
        })
    };
    ExitCode::from(u8::from(!created))
}

/// Another `run` may be doing the same, so the file appears whole or not at all.
fn place(folder: &Path, name: &str, contents: &[u8]) -> std::io::Result<()> {
    let path = folder.join(name);
    if !fs::read(&path).is_ok_and(|found| found == contents) {
        let mut file = NamedTempFile::new_in(folder)?;
        file.write_all(contents)?;
        file.persist(path)?;
    }
    Ok(())
}

/// First is nearest to the program. If the user has given it a place, it keeps that.
fn put_first(
    name: &'static str,
    list: Option<OsString>,
    item: &Path,
) -> Result<(&'static str, OsString)> {
    let list = list.unwrap_or_default();
    let mut items = Vec::from_iter(env::split_paths(&list).filter(|it| it != Path::new("")));
    if !items.iter().any(|other| other == item) {
        items.insert(0, item.into());
    }
    let list = env::join_paths(items).with_context(|| format!("cannot add {item:?} to {name}"))?;
    Ok((name, list))
}
