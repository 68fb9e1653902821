//! A name that the user gave to write to. What is there stays until its replacement is whole.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use tempfile::TempPath;

const MAX_LINKS: usize = 40;

pub struct Destination {
    /// As the user wrote it.
    pub name: PathBuf,
    kind: Kind,
}

enum Kind {
    /// Where the name's symbolic links lead. Nothing need be there yet.
    File(PathBuf),
    /// A pipe, a device or a descriptor of ours. It stays open, as the reader of a pipe would take
    /// closing for the end.
    Stream(File),
}

impl Destination {
    /// It creates and changes nothing.
    pub fn open(name: &Path) -> Result<Self> {
        let kind = Kind::of(name).with_context(|| format!("cannot write {name:?}"))?;
        Ok(Self {
            name: name.to_owned(),
            kind,
        })
    }

    /// `None` for a pipe or a device.
    pub fn file(&self) -> Option<&Path> {
        match &self.kind {
            Kind::File(path) => Some(path),
            Kind::Stream(_) => None,
        }
    }

    /// Has `write` fill a new file, which takes the name only if that succeeds.
    pub fn write(&self, write: impl FnOnce(&Path) -> Result<()>) -> Result<()> {
        let draft = match &self.kind {
            Kind::Stream(stream) if !stream.metadata()?.is_file() => return write(&self.name),
            // A file may be writable in a folder that is not.
            Kind::File(path) if !(path.exists() && is_closed(parent(path))) => {
                draft_builder().tempfile_in(parent(path))
            }
            _ => tempfile::NamedTempFile::new(),
        };
        let draft = draft.with_context(|| self.cannot_write())?.into_temp_path();
        #[cfg(unix)]
        remove_if_interrupted(draft.to_path_buf())?;
        write(&draft).map_err(|error| {
            let [draft, name] = [&*draft, &self.name].map(|path| format!("{path:?}"));
            anyhow::anyhow!(format!("{error:#}").replace(&draft, &name))
        })?;
        self.put(&draft)
    }

    /// Gives the name the contents of `whole`, which stays where it is.
    pub fn put(&self, whole: &Path) -> Result<()> {
        let put = || match &self.kind {
            Kind::Stream(stream) => io::copy(&mut File::open(whole)?, &mut &*stream).map(drop),
            Kind::File(path) => replace(path, whole),
        };
        put().with_context(|| self.cannot_write())
    }

    fn cannot_write(&self) -> String {
        format!("cannot write {:?}", self.name)
    }
}

impl Kind {
    fn of(name: &Path) -> io::Result<Self> {
        // Opening also refuses a folder, and a file that is protected from writing.
        let existing = match File::options().append(true).open(name) {
            Err(error) if error.kind() == ErrorKind::NotFound => None,
            opened => Some(opened?),
        };
        let path = follow_links(name)?;
        match (existing, path) {
            (Some(file), path) if path.is_none() || !file.metadata()?.is_file() => {
                Ok(Self::Stream(file))
            }
            (_, Some(path)) => Ok(Self::File(path)),
            (_, None) => Err(ErrorKind::NotFound.into()),
        }
    }
}

/// `None` if they lead to a descriptor, as `/dev/stdout` does. Whoever opened that would not see a
/// new file under its name.
fn follow_links(name: &Path) -> io::Result<Option<PathBuf>> {
    let mut path = name.to_owned();
    for _ in 0..MAX_LINKS {
        let folder = parent(&path).canonicalize()?;
        if folder.ends_with("fd") && (folder.starts_with("/proc") || folder.starts_with("/dev")) {
            return Ok(None);
        }
        let names_folder = (path.to_string_lossy()).ends_with(std::path::is_separator);
        match fs::read_link(&path) {
            Ok(target) => path = parent(&path).join(target),
            Err(_) if names_folder => return Err(ErrorKind::IsADirectory.into()),
            Err(_) => return Ok(Some(path)),
        }
    }
    Err(io::Error::other("it leads through too many links"))
}

/// The folder that holds `path`, which is empty for the current one.
pub fn folder_of(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}

fn parent(path: &Path) -> &Path {
    match folder_of(path) {
        folder if folder.as_os_str().is_empty() => Path::new("."),
        folder => folder,
    }
}

/// Whether we may create nothing in it.
pub fn is_closed(folder: &Path) -> bool {
    let made = draft_builder().tempfile_in(Path::new(".").join(folder));
    made.is_err_and(|error| is_refusal(&error))
}

/// A file that is mounted by itself, as in a container, is busy.
fn is_refusal(error: &io::Error) -> bool {
    use ErrorKind::{PermissionDenied, ReadOnlyFilesystem, ResourceBusy};
    [PermissionDenied, ReadOnlyFilesystem, ResourceBusy].contains(&error.kind())
}

fn draft_builder() -> tempfile::Builder<'static, 'static> {
    let mut builder = tempfile::Builder::new();
    builder.prefix(".ash-profiler-");
    // As for any new file, the umask takes from these.
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
    builder
}

/// A signal would end us with no destructor run, and leave a large hidden file.
#[cfg(unix)]
fn remove_if_interrupted(draft: PathBuf) -> io::Result<()> {
    let mut signals = signal_hook::iterator::Signals::new(signal_hook::consts::TERM_SIGNALS)?;
    std::thread::spawn(move || {
        for signal in &mut signals {
            _ = fs::remove_file(&draft);
            _ = signal_hook::low_level::emulate_default_handler(signal);
        }
    });
    Ok(())
}

/// In one step, where the file system allows it.
pub fn replace(path: &Path, whole: &Path) -> io::Result<()> {
    if same_file::is_same_file(path, whole).unwrap_or(false) {
        return Ok(());
    }
    let swap = || {
        let draft = link_or_copy(whole, parent(path))?;
        File::options().append(true).open(&draft)?.sync_all()?;
        if let Ok(earlier) = fs::metadata(path) {
            #[cfg(unix)]
            {
                use std::os::unix::fs::{MetadataExt, chown};
                // Only root can give a file away.
                _ = chown(&draft, Some(earlier.uid()), Some(earlier.gid()))
                    .or_else(|_| chown(&draft, None, Some(earlier.gid())));
            }
            // Some file systems have no permissions.
            _ = fs::set_permissions(&draft, earlier.permissions());
        }
        draft.persist(path).map_err(|error| error.error)
    };
    match swap() {
        Err(error) if is_refusal(&error) && path.exists() => {
            io::copy(&mut File::open(whole)?, &mut File::create(path)?).map(drop)
        }
        result => result,
    }
}

/// A link takes no room and no time.
fn link_or_copy(whole: &Path, folder: &Path) -> io::Result<TempPath> {
    if let Ok(link) = draft_builder().make_in(folder, |path| fs::hard_link(whole, path)) {
        return Ok(link.into_temp_path());
    }
    let mut copy = draft_builder().tempfile_in(folder)?;
    io::copy(&mut File::open(whole)?, &mut copy)?;
    Ok(copy.into_temp_path())
}

/// Makes a write past `ulimit -f` an error that we can explain, and not our end. Unlike ignoring
/// the signal, catching it is not passed on to the programs that we start.
pub fn survive_size_limit() {
    #[cfg(unix)]
    {
        let unread = std::sync::Arc::<std::sync::atomic::AtomicBool>::default();
        _ = signal_hook::flag::register(libc::SIGXFSZ, unread);
    }
}
