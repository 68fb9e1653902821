//! The settings, which come from the environment, and telling the user of trouble.

use std::fs::File;
use std::io::Write;
use std::ops::Deref;
use std::path::{Path, PathBuf};

use ash_profiler_core::activity::LayerOptions;

#[derive(Clone, Default)]
pub struct Options(LayerOptions);

impl Deref for Options {
    type Target = LayerOptions;

    fn deref(&self) -> &LayerOptions {
        &self.0
    }
}

impl Options {
    pub fn from_environment() -> Self {
        let (mut options, warnings) = LayerOptions::from_variables(|name| std::env::var_os(name));
        let folder = options.folder.unwrap_or_else(|| PathBuf::from("."));
        // The program may change its directory.
        options.folder = Some(std::path::absolute(&folder).unwrap_or(folder));
        let options = Self(options);
        warnings.iter().for_each(|warning| options.warn(warning));
        options
    }

    /// Where recordings go.
    pub fn folder(&self) -> &Path {
        self.folder.as_deref().unwrap_or(Path::new("."))
    }

    /// Tells the user, through `run` if it is there.
    pub fn warn(&self, message: &str) {
        let line = format!("{}\n", message.replace('\n', " "));
        if !(self.watched && self.append("warnings", &line)) {
            _ = write!(std::io::stderr(), "ash-profiler: {line}");
        }
    }

    /// Lets `run` tell a program that did no GPU work from a layer that never loaded.
    pub fn announce(&self) {
        if self.watched {
            self.append("loaded", "");
        }
    }

    fn append(&self, name: &str, text: &str) -> bool {
        let file = File::options()
            .append(true)
            .create(true)
            .open(self.folder().join(name));
        file.and_then(|mut file| file.write_all(text.as_bytes()))
            .is_ok()
    }
}
