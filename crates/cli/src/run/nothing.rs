//! Why a program left no recording.

use std::ffi::OsStr;
use std::process::ExitStatus;

use anyhow::anyhow;

use super::layer::Layer;
use super::recordings::Folder;

/// `status` is the program's, if it ended by itself.
pub fn why_nothing_was_recorded(
    program: &OsStr,
    status: Option<ExitStatus>,
    folder: &Folder,
    layer: &Layer,
) -> anyhow::Error {
    let failure = status.filter(|status| !status.success());
    let why = match (folder.layer_has_loaded(), failure) {
        (true, None) => format!("{program:?} started Vulkan, but submitted no GPU work"),
        (true, Some(status)) => format!(
            "{program:?} started Vulkan, but failed ({status}) before any of its GPU work was \
             recorded. Check that it runs without ash-profiler."
        ),
        (false, _) => match (elevation(program), layer.obstacle(folder), failure) {
            (_, Some(obstacle), _) => {
                return anyhow!("nothing was recorded, and the layer never loaded: {obstacle}");
            }
            (Some(how), ..) => format!(
                "{program:?} runs with elevated rights, as it {how}, and then the Vulkan loader \
                 ignores the variables that name the layer. Profile a plain copy of it, or run \
                 ash-profiler itself with those rights."
            ),
            (.., Some(status)) => format!(
                "{program:?} failed ({status}) before it used Vulkan. Check that it runs without \
                 ash-profiler."
            ),
            _ => format!(
                "{program:?} did not use Vulkan.\nIf it did, the layer never loaded: that happens \
                 in a sandbox, in a 32-bit program, in one with elevated rights (setuid, \
                 capabilities, an administrator's), in one that loads its driver without the \
                 Vulkan loader, and when a launcher clears the environment or hands the work to a \
                 process that was already running. For a launcher, see `ash-profiler run --print-env`."
            ),
        },
    };
    anyhow!("nothing was recorded: {why}")
}

/// What gives the program more rights than we have, if anything does.
#[cfg(unix)]
fn elevation(program: &OsStr) -> Option<&'static str> {
    use std::os::unix::fs::MetadataExt;

    use rustix::process::{getgid, getuid};

    let path = which::which(program).ok()?;
    let file = path.metadata().ok()?;
    if file.mode() & 0o4000 != 0 && file.uid() != getuid().as_raw() {
        return Some("is setuid");
    }
    if file.mode() & 0o2000 != 0 && file.gid() != getgid().as_raw() {
        return Some("is setgid");
    }
    #[cfg(target_os = "linux")]
    if !getuid().is_root()
        && rustix::fs::getxattr(&path, "security.capability", &mut [0u8; 64]).is_ok()
    {
        return Some("has capabilities");
    }
    None
}

/// On Windows a program can't gain rights by being started.
#[cfg(windows)]
fn elevation(_: &OsStr) -> Option<&'static str> {
    None
}
