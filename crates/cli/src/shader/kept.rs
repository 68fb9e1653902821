//! What `run --shaders` has kept: code, and what the driver made of it.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use ash_profiler_core::model::{Executable, Record, Shader, ShaderData};
use ash_profiler_core::report::text::counted;

use super::usage::{Usage, without_name};
use crate::destination::Destination;
use crate::terminal;

/// A shader keeps no more than this many different executables.
const MOST_EXECUTABLES: usize = 8;

#[derive(Default)]
pub struct Kept {
    wants_code: bool,
    /// By hash. Six digits may stand for more than one module.
    codes: BTreeMap<String, Vec<Vec<u8>>>,
    executables: BTreeMap<Shader, Vec<Executable>>,
}

impl Kept {
    pub fn new(wants_code: bool) -> Self {
        Self {
            wants_code,
            ..Self::default()
        }
    }

    pub fn take_in(&mut self, record: &Record) {
        let Record::Shader(data) = record else {
            return;
        };
        match &**data {
            ShaderData::Code { hash, bytes } => {
                let codes = self.codes.entry(hash.clone()).or_default();
                if self.wants_code && !codes.contains(bytes) {
                    codes.push(bytes.clone());
                }
            }
            ShaderData::Compiled {
                shader,
                executables,
            } => {
                let known = self.executables.entry(without_name(shader)).or_default();
                for executable in executables {
                    if known.len() < MOST_EXECUTABLES && !known.contains(executable) {
                        known.push(executable.clone());
                    }
                }
            }
        }
    }

    pub fn compiled(&self) -> impl Iterator<Item = &Shader> {
        self.executables.keys()
    }

    /// Whether `--shaders` has left anything.
    pub fn is_empty(&self) -> bool {
        self.codes.is_empty() && self.executables.is_empty()
    }

    /// Each different one that any pipeline made of it.
    pub fn executables(&self, shader: &Shader) -> &[Executable] {
        self.executables
            .get(&without_name(shader))
            .map_or(&[], |it| it)
    }

    /// Says what it has saved, and what it could not.
    pub fn save(&self, shaders: &[Usage<'_>], folder: &Path) -> Result<()> {
        fs::create_dir_all(folder).with_context(|| format!("cannot create {folder:?}"))?;
        let (mut saved, mut missing) = (Vec::new(), 0);
        for hash in BTreeSet::from_iter(
            shaders
                .iter()
                .filter(|it| it.has_run())
                .map(|it| &it.shader.hash),
        ) {
            let codes = self.codes.get(hash);
            missing += u64::from(codes.is_none());
            for code in codes.into_iter().flatten() {
                saved.push(save_as(folder, hash, code)?);
            }
        }
        match &*saved {
            [path] => terminal::note(format_args!("Saved {path:?}.")),
            all => terminal::note(format_args!(
                "Saved {} in {folder:?}.",
                counted(all.len() as u64, "module")
            )),
        }
        if missing > 0 {
            terminal::warn(format_args!(
                "the recording lacks {}, which the program gave as an identifier or a binary, or \
                 which was over 32 MiB; for the first two, empty the program's shader cache and record it again",
                counted(missing, "module")
            ));
        }
        Ok(())
    }
}

/// A file with other contents may be one that the user has edited, so it stays.
fn save_as(folder: &Path, hash: &str, code: &[u8]) -> Result<PathBuf> {
    let (mut path, mut number) = (folder.join(format!("{hash}.spv")), 1);
    loop {
        match fs::symlink_metadata(&path) {
            Ok(other)
                if other.len() == code.len() as u64
                    && other.is_file()
                    && fs::read(&path).is_ok_and(|it| it == code) =>
            {
                return Ok(path);
            }
            Ok(_) => number += 1,
            Err(error) if error.kind() == ErrorKind::NotFound => break,
            Err(error) => return Err(error).with_context(|| format!("cannot write {path:?}")),
        }
        path = folder.join(format!("{hash}-{number}.spv"));
    }
    let write =
        |draft: &Path| fs::write(draft, code).with_context(|| format!("cannot write {draft:?}"));
    Destination::open(&path)?.write(write)?;
    Ok(path)
}
